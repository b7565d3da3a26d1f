#include "model/doctor_facts.h"

#include "model/base/memory.h"

#include <math.h>
#include <stdlib.h>

#define FACT_ROW(name, type) [DOCTOR_##name] = {#name, FACT_TYPE_##type},
#define CHECK_ROW(enumerator, name) [enumerator] = (name),

static const struct {
    const char *name;
    enum fact_type type;
} declarations[DOCTOR_FACT_COUNT] = {DOCTOR_FACTS(FACT_ROW)};

static const char *const check_names[CHECK_ID_COUNT] = {DOCTOR_CHECKS(CHECK_ROW)};

void doctor_facts_release(struct doctor_facts *facts)
{
    for (size_t i = 0; i < DOCTOR_FACT_COUNT; i++) {
        free(facts->values[i].text);
    }
    for (size_t i = 0; i < CHECK_ID_COUNT; i++) {
        free(facts->obstacles[i]);
        free(facts->needs_root[i]);
    }
    *facts = (struct doctor_facts){0};
}

static void store(struct doctor_facts *facts, enum doctor_fact fact, const char *text,
                  double number)
{
    char *copy = string_copy(text);
    free(facts->values[fact].text);
    facts->values[fact] = (struct fact_value){copy, number};
}

void doctor_fact_set(struct doctor_facts *facts, enum doctor_fact fact, const char *text)
{
    bool is_number = doctor_fact_type(fact) == FACT_TYPE_NUMBER;
    store(facts, fact, text, is_number ? strtod(text, NULL) : NAN);
}

void doctor_fact_format(struct doctor_facts *facts, enum doctor_fact fact, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = string_format_list(format, values);
    va_end(values);
    doctor_fact_set(facts, fact, text);
    free(text);
}

void doctor_fact_set_list(struct doctor_facts *facts, enum doctor_fact fact, const char *items,
                          size_t count)
{
    store(facts, fact, items, (double)count);
}

void doctor_fact_choose(struct doctor_facts *facts, enum doctor_fact fact, int choice)
{
    store(facts, fact, "", choice);
}

void doctor_set_obstacle(struct doctor_facts *facts, enum check_id check, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *obstacle = string_format_list(format, values);
    va_end(values);
    free(facts->obstacles[check]);
    facts->obstacles[check] = obstacle;
}

void doctor_set_needs_root(struct doctor_facts *facts, enum check_id check, const char *to_see)
{
    free(facts->needs_root[check]);
    facts->needs_root[check] = string_copy(to_see);
}

const char *doctor_fact_text(const struct doctor_facts *facts, enum doctor_fact fact)
{
    return facts->values[fact].text;
}

double doctor_fact_number(const struct doctor_facts *facts, enum doctor_fact fact)
{
    return facts->values[fact].text ? facts->values[fact].number : NAN;
}

enum fact_type doctor_fact_type(enum doctor_fact fact)
{
    return declarations[fact].type;
}

enum doctor_fact doctor_fact_named(struct span name)
{
    for (enum doctor_fact fact = NO_DOCTOR_FACT + 1; fact < DOCTOR_FACT_COUNT; fact++) {
        if (span_is(name, declarations[fact].name)) {
            return fact;
        }
    }
    return NO_DOCTOR_FACT;
}

const char *check_id_name(enum check_id check)
{
    return check_names[check];
}
