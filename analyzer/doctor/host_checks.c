/* Judges a host's facts by the rules of rules.c. */
#include "analyzer/doctor/doctor.h"
#include "analyzer/doctor/rules.h"
#include "analyzer/doctor/template.h"

static const struct host_rule *deciding_rule(const struct host_check *definition,
                                             const struct doctor_facts *facts)
{
    static const struct host_rule undecided = {.status = CHECK_UNKNOWN, .found = "{OBSTACLE}"};
    for (size_t i = 0; i < definition->rule_count; i++) {
        const struct host_rule *rule = &definition->rules[i];
        if (conditions_hold(rule->when, COUNT_OF(rule->when), facts)) {
            return rule;
        }
    }
    return &undecided;
}

static struct check judge(const struct host_check *definition, const struct doctor_facts *host)
{
    struct doctor_facts facts = *host; /* borrows the host's strings */
    facts.values[DOCTOR_OBSTACLE].text = host->obstacles[definition->id];
    const struct host_rule *rule = deciding_rule(definition, &facts);
    const char *needs_root = host->needs_root[definition->id];
    struct check check = {
        .id = definition->id,
        .subject = definition->subject,
        .status = rule->status,
        .found = template_fill(rule->found, &facts),
        .needs_root = string_copy(needs_root ? needs_root : ""),
    };
    check_set_remedy(&check, rule->remedy, &facts);
    return check;
}

void doctor_check_host(struct check_list *list, const struct doctor_facts *facts, unsigned subjects)
{
    for (size_t i = 0; i < host_check_count; i++) {
        if (host_checks[i].subject & subjects) {
            ARRAY_PUSH(list->checks, judge(&host_checks[i], facts));
        }
    }
}
