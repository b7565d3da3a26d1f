#include "analyzer/doctor/doctor.h"

#include "analyzer/doctor/rules.h"

#include <stdlib.h>

void check_set_remedy(struct check *check, const struct remedy *remedy, const struct profile *facts)
{
    static const struct remedy none;
    remedy = remedy ? remedy : &none;
    check->cost = template_fill(remedy->cost, facts);
    check->remedy = template_fill(remedy->action, facts);
    check->command = template_fill(remedy->command, facts);
    check->risk = template_fill(remedy->risk, facts);
    check->source = remedy->source ? remedy->source : "";
}

static bool rule_holds(const struct host_rule *rule, const struct profile *inspection)
{
    for (size_t i = 0; i < COUNT_OF(rule->when) && rule->when[i]; i++) {
        if (!condition_holds(rule->when[i], inspection)) {
            return false;
        }
    }
    return true;
}

static const char *fact_about(const struct profile *inspection, const char *prefix, const char *id)
{
    char *key = string_format("%s%s", prefix, id);
    const char *value = facts_get(&inspection->facts, key);
    free(key);
    return value ? value : "";
}

static struct check judge_host(const struct host_check *definition,
                               const struct profile *inspection)
{
    const struct host_rule *rule = definition->rules;
    while (rule->found && !rule_holds(rule, inspection)) {
        rule++;
    }
    struct check check = {
        .id = definition->id,
        .subject = definition->subject,
        .status = rule->status,
        .found = rule->found ? template_fill(rule->found, inspection)
                             : string_copy(fact_about(inspection, "why.", definition->id)),
        .with_privilege = fact_about(inspection, "privilege.", definition->id),
    };
    check_set_remedy(&check, rule->remedy, inspection);
    return check;
}

void doctor_check_host(struct check_list *list, const struct profile *inspection, unsigned subjects)
{
    for (const struct host_check *definition = host_checks; definition->id; definition++) {
        if (definition->subject & subjects) {
            ARRAY_PUSH(list->checks, judge_host(definition, inspection));
        }
    }
}

void check_list_release(struct check_list *list)
{
    for (size_t i = 0; i < list->checks.count; i++) {
        struct check *check = &list->checks.items[i];
        free(check->found);
        free(check->cost);
        free(check->remedy);
        free(check->command);
        free(check->risk);
    }
    free(list->checks.items);
    *list = (struct check_list){0};
}

const char *check_status_name(enum check_status status)
{
    static const char *const names[] = {
        [CHECK_OK] = "ok", [CHECK_WARN] = "warn", [CHECK_UNKNOWN] = "unknown"};
    return names[status];
}

char *check_advice(const struct check *check)
{
    const char *parts[][2] = {{"Cost: ", check->cost},
                              {"Remedy: ", check->remedy},
                              {"", check->command},
                              {"Risk: ", check->risk},
                              {"As root, doctor would also see ", check->with_privilege}};
    struct text advice = {0};
    text_add(&advice, "", 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*parts[i][1]) {
            text_add_format(&advice, "%s%s%s", advice.length > 0 ? "\n" : "", parts[i][0],
                            parts[i][1]);
        }
    }
    return advice.bytes;
}
