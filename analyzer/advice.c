#include "analyzer/advice.h"

#include "analyzer/advice/rules.h"
#include "analyzer/groups.h"
#include "analyzer/share.h"
#include "analyzer/write/percent.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TOP_FINDING_PERCENT 5

enum {
    NAMES_SHOWN = 3
};

static void set_remedy(struct check *check, const struct remedy *remedy,
                       const struct profile *facts)
{
    static const struct remedy none;
    remedy = remedy ? remedy : &none;
    check->cost = template_fill(remedy->cost, facts);
    check->remedy = template_fill(remedy->action, facts);
    check->command = template_fill(remedy->command, facts);
    check->risk = template_fill(remedy->risk, facts);
}

static bool rule_holds(const struct host_rule *rule, const struct profile *survey)
{
    for (size_t i = 0; i < COUNT_OF(rule->when) && rule->when[i]; i++) {
        if (!condition_holds(rule->when[i], survey)) {
            return false;
        }
    }
    return true;
}

static const char *fact_about(const struct profile *survey, const char *prefix, const char *id)
{
    char *key = string_format("%s%s", prefix, id);
    const char *value = profile_fact(survey, key);
    free(key);
    return value ? value : "";
}

static struct check judge_host(const struct host_check *definition, const struct profile *survey)
{
    const struct host_rule *rule = definition->rules;
    while (rule->found && !rule_holds(rule, survey)) {
        rule++;
    }
    struct check check = {
        .id = definition->id,
        .subject = definition->subject,
        .status = rule->status,
        .found = rule->found ? template_fill(rule->found, survey)
                             : string_copy(fact_about(survey, "why.", definition->id)),
        .with_privilege = fact_about(survey, "privilege.", definition->id),
    };
    set_remedy(&check, rule->remedy, survey);
    return check;
}

void advice_for_host(struct check_list *list, const struct profile *survey, unsigned subjects)
{
    for (const struct host_check *definition = host_checks; definition->id; definition++) {
        if (definition->subject & subjects) {
            ARRAY_PUSH(list->checks, judge_host(definition, survey));
        }
    }
}

/* Why finding none of a cause in this profile would prove nothing, or NULL. */
static const char *blind_spot(const struct profile *profile)
{
    uint64_t in_kernel = 0;
    uint64_t unnamed = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        const struct frame *leaf =
            row->stack == STACK_EMPTY ? NULL : profile_leaf(profile, row->stack);
        if (leaf && leaf->kind == FRAME_KERNEL) {
            in_kernel += row->samples;
            unnamed += profile_string(profile, leaf->name)[0] == '[' ? row->samples : 0;
        }
    }
    if (profile->weight == 0) {
        return "the profile has no samples";
    }
    return unnamed > in_kernel / 2 ? "most of the profile's kernel frames have no names" : NULL;
}

/* On mostly idle CPUs, a small share of all time can be much of the work. */
static double share_of_work(const struct share *share)
{
    return isnan(share->busy_percent) ? share->percent : share->busy_percent;
}

static void add_share(struct text *text, const struct share *share, const struct profile *profile)
{
    text_add_format(text, "%s%s of the samples", profile->quality.lower_bounds ? "at least " : "",
                    percent_text(share->percent).digits);
    if (!isnan(share->busy_percent)) {
        text_add_format(text, " (%s of busy time)", percent_text(share->busy_percent).digits);
    }
}

static char *describe_share(const struct profile_rule *rule, const struct share *share,
                            const struct profile *profile)
{
    struct text found = {0};
    add_share(&found, share, profile);
    text_add_format(&found, ": %s", group_find(rule->group)->meaning);
    size_t count = share->matched.names.count;
    for (size_t i = 0; i < count && i < NAMES_SHOWN; i++) {
        text_add_format(&found, "%s%s", i == 0 ? " (" : ", ", share->matched.names.items[i]);
    }
    if (count > NAMES_SHOWN) {
        text_add_format(&found, " and %zu more", count - NAMES_SHOWN);
    }
    text_add_string(&found, count > 0 ? ")" : "");
    return found.bytes;
}

static struct share measure(const struct profile_rule *rule, const struct profile *profile)
{
    struct share share;
    struct error err;
    if (!share_of(&share, profile, rule->group, &err)) {
        share_set_unavailable(&share, "its group of functions is not defined");
    } else if (profile->origin.off_cpu) {
        share_set_unavailable(&share, "the profile is of time off the CPU");
    } else if (!share.unavailable && share_of_work(&share) < rule->warn_percent) {
        const char *reason = blind_spot(profile);
        if (reason) {
            share_set_unavailable(&share, reason);
        }
    }
    return share;
}

static struct check judge_profile(const struct profile_rule *rule, const struct profile *profile)
{
    struct share share = measure(rule, profile);
    struct check check = {.id = rule->id,
                          .subject = SUBJECT_PROFILE,
                          .with_privilege = "",
                          .group = rule->group,
                          .samples = share.samples,
                          .share = share.percent,
                          .low = share.low,
                          .high = share.high};
    if (share.unavailable) {
        check.status = CHECK_UNKNOWN;
        check.found = string_copy(share.unavailable);
        set_remedy(&check, &remedy_record_kernel, profile);
    } else {
        check.status = share_of_work(&share) >= rule->warn_percent ? CHECK_WARN : CHECK_OK;
        check.found = describe_share(rule, &share, profile);
        set_remedy(&check, check.status == CHECK_WARN ? rule->remedy : NULL, profile);
    }
    share_release(&share);
    return check;
}

static bool is_larger(const struct check *check, const struct check *other)
{
    return check->share > other->share || (isnan(other->share) && !isnan(check->share));
}

void advice_for_profile(struct check_list *list, const struct profile *profile)
{
    size_t first = list->checks.count;
    for (const struct profile_rule *rule = profile_rules; rule->id; rule++) {
        struct check check = judge_profile(rule, profile);
        ARRAY_PUSH(list->checks, check);
        size_t place = list->checks.count - 1;
        for (; place > first && is_larger(&check, &list->checks.items[place - 1]); place--) {
            list->checks.items[place] = list->checks.items[place - 1];
        }
        list->checks.items[place] = check;
    }
}

bool advice_top_finding(const struct profile *profile, struct text *line)
{
    const struct profile_rule *top = NULL;
    struct share largest = {0};
    for (const struct profile_rule *rule = profile_rules; rule->id; rule++) {
        struct share share = measure(rule, profile);
        share_release(&share);
        if (share_of_work(&share) > fmax(TOP_FINDING_PERCENT, share_of_work(&largest))) {
            top = rule;
            largest = share;
        }
    }
    if (top) {
        text_add_format(line, "Top finding: %s, ", top->id);
        add_share(line, &largest, profile);
        text_add_format(line, ": %s. `profile doctor FILE` says what to do.",
                        group_find(top->group)->meaning);
    }
    return top != NULL;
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
