#include "analyzer/doctor/condition.h"

#include <fnmatch.h>

bool condition_holds(const struct condition *condition, const struct doctor_facts *facts)
{
    const char *text = doctor_fact_text(facts, condition->fact);
    switch (condition->test) {
    case TEST_ALWAYS:
        return true;
    case TEST_KNOWN:
        return text != NULL;
    case TEST_MATCHES:
        return text && fnmatch(condition->pattern, text, FNM_EXTMATCH) == 0;
    case TEST_EQUALS:
        return doctor_fact_number(facts, condition->fact) == condition->number;
    case TEST_ABOVE:
        return doctor_fact_number(facts, condition->fact) > condition->number;
    }
    return false;
}

bool conditions_hold(const struct condition *conditions, size_t count,
                     const struct doctor_facts *facts)
{
    for (size_t i = 0; i < count; i++) {
        if (!condition_holds(&conditions[i], facts)) {
            return false;
        }
    }
    return true;
}
