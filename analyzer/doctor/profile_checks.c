/* Judges a profile's samples by the rules of rules.c. */
#include "analyzer/doctor/doctor.h"
#include "analyzer/doctor/rules.h"
#include "analyzer/output/percent.h"
#include "analyzer/query/groups.h"
#include "analyzer/query/share.h"
#include "model/host_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TOP_FINDING_PERCENT 5

enum {
    NAMES_SHOWN = 3,
    /* A nearly idle host has so few busy samples that any one of them is a large share. */
    TOP_FINDING_SAMPLES = 5,
};

struct finding {
    struct share share;
    struct doctor_facts facts; /* for the rule's conditions and templates */
    const struct cause *cause;
};

/* Why a small share in this profile would not show that a cost is absent; NULL if it would. */
static const char *why_inconclusive(const struct profile *profile)
{
    uint64_t in_kernel = 0;
    uint64_t unnamed = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        const struct frame *leaf =
            row->stack == STACK_EMPTY ? NULL : profile_leaf(profile, row->stack);
        if (leaf && leaf->kind == FRAME_KERNEL) {
            in_kernel += profile_value(profile, i).samples;
            unnamed += profile_string(profile, leaf->name)[0] == '['
                           ? profile_value(profile, i).samples
                           : 0;
        }
    }
    if (profile_total(profile).weight == 0) {
        return "the profile has no samples";
    }
    return unnamed > in_kernel / 2 ? "most of the profile's kernel frames have no names" : NULL;
}

/* On mostly idle CPUs, a small share of all time can be much of the work. */
static double share_of_work(const struct share *share)
{
    return isnan(share->busy_percent) ? share->percent : share->busy_percent;
}

static struct share measure(const struct profile_rule *rule, const struct profile *profile)
{
    struct share share;
    struct error err;
    if (!share_of(&share, profile, rule->group, &err)) {
        share_set_unavailable(&share, "its group of functions is not defined");
    } else if (event_is_wait(profile_event(profile))) {
        share_set_unavailable(&share, "the profile is of time off the CPU");
    } else if (!share.unavailable && !(share_of_work(&share) >= rule->warn_percent)) {
        const char *reason = why_inconclusive(profile);
        if (reason) {
            share_set_unavailable(&share, reason);
        }
    }
    return share;
}

static void set_busiest_device(struct doctor_facts *facts, const struct profile *profile)
{
    uint64_t most = 0;
    for (size_t i = 0; i < profile->facts.count; i++) {
        struct device_counters device;
        if (device_counters_load(&device, &profile->facts.items[i]) &&
            strcmp(device.name, "lo") != 0 && device.received + device.sent > most) {
            most = device.received + device.sent;
            doctor_fact_set(facts, DOCTOR_QDISC_FIRST, device.name);
            doctor_fact_set(facts, DOCTOR_INPUT_DEVICE, device.name);
        }
    }
}

static void set_part(struct finding *finding, enum doctor_fact fact, const char *pattern,
                     const struct profile *profile)
{
    struct share part;
    struct error err;
    if (pattern && finding->share.weight > 0 &&
        share_of_query(&part, profile, (struct query){pattern, .is_regex = true}, &err)) {
        doctor_fact_format(&finding->facts, fact, "%g",
                           100 * (double)part.weight / (double)finding->share.weight);
        share_release(&part);
    }
}

/* A profile may come from anyone, so only these few of its facts may reach a command. */
static struct finding make_finding(const struct profile_rule *rule, const struct profile *profile)
{
    struct finding finding = {.share = measure(rule, profile), .cause = rule->causes};
    const char *clock_source = facts_get(&profile->facts, FACT_CLOCK_SOURCE);
    if (clock_source) {
        doctor_fact_set(&finding.facts, DOCTOR_CLOCK_SOURCE, clock_source);
    }
    set_busiest_device(&finding.facts, profile);
    set_part(&finding, DOCTOR_INPUT_PART, rule->parts[0], profile);
    set_part(&finding, DOCTOR_INPUT_OTHER_PART, rule->parts[1], profile);
    while (!conditions_hold(finding.cause->when, COUNT_OF(finding.cause->when), &finding.facts)) {
        finding.cause++;
    }
    return finding;
}

static void finding_release(struct finding *finding)
{
    share_release(&finding->share);
    doctor_facts_release(&finding->facts);
}

static void add_share(struct text *text, const struct finding *finding,
                      const struct profile *profile)
{
    const struct share *share = &finding->share;
    if (share->samples == 0) {
        text_add_string(text, "no samples");
    } else {
        text_add_format(text, "%s%s of the samples",
                        profile->quality.lower_bounds ? "at least " : "",
                        percent_text(share->percent).digits);
    }
    if (share->samples > 0 && !isnan(share->busy_percent)) {
        text_add_format(text, " (%s of busy time)", percent_text(share->busy_percent).digits);
    }
    text_add_format(text, " are in %s", finding->cause->what);
}

static bool is_listed_by_name(const struct group *group, const char *name)
{
    for (const char *const *entry = group->names; *entry; entry++) {
        if (strcmp(*entry, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Functions that the group lists by name are better known than those that match its patterns, so
 * they go first. */
static void add_names(struct text *text, const struct name_list *list, const struct group *group)
{
    size_t shown = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < list->names.count && shown < NAMES_SHOWN; i++) {
            if (is_listed_by_name(group, list->names.items[i]) == (pass == 0)) {
                text_add_format(text, "%s%s", shown++ == 0 ? ": " : ", ", list->names.items[i]);
            }
        }
    }
    if (list->names.count > shown) {
        text_add_format(text, " and %zu more", list->names.count - shown);
    }
}

static char *describe(const struct finding *finding, const struct check *check,
                      const struct profile *profile)
{
    const struct share *share = &finding->share;
    struct text found = {0};
    add_share(&found, finding, profile);
    if (check->status == CHECK_WARN) {
        add_names(&found, &share->matched, group_find(check->group));
    }
    if (check->status == CHECK_OK && share->percent < 1 && share->high > TOP_FINDING_PERCENT) {
        text_add_format(&found, ", but so few samples could miss %.0f%%", share->high);
    }
    return found.bytes;
}

static struct check judge(const struct profile_rule *rule, const struct profile *profile,
                          const char *file)
{
    struct finding finding = make_finding(rule, profile);
    const struct share *share = &finding.share;
    struct check check = {.id = rule->id,
                          .subject = SUBJECT_PROFILE,
                          .needs_root = string_copy(""),
                          .group = rule->group,
                          .samples = share->samples,
                          .share = share->percent,
                          .low = share->low,
                          .high = share->high};
    if (file) {
        doctor_fact_set(&finding.facts, DOCTOR_INPUT_FILE, file);
    }
    if (share->unavailable) {
        check.status = CHECK_UNKNOWN;
        check.found = string_copy(share->unavailable);
        check_set_remedy(&check, &remedy_record_kernel, &finding.facts);
    } else {
        bool warns = finding.cause->remedy && share_of_work(share) >= rule->warn_percent;
        check.status = warns ? CHECK_WARN : CHECK_OK;
        check.found = describe(&finding, &check, profile);
        check_set_remedy(&check, warns ? finding.cause->remedy : NULL, &finding.facts);
    }
    finding_release(&finding);
    return check;
}

static bool is_larger(const struct check *check, const struct check *other)
{
    return check->share > other->share || (isnan(other->share) && !isnan(check->share));
}

void doctor_check_profile(struct check_list *list, const struct profile *profile, const char *file)
{
    size_t first = list->checks.count;
    for (const struct profile_rule *rule = profile_rules; rule < profile_rules + profile_rule_count;
         rule++) {
        struct check check = judge(rule, profile, file);
        ARRAY_PUSH(list->checks, check);
        size_t position = list->checks.count - 1;
        for (; position > first && is_larger(&check, &list->checks.items[position - 1]);
             position--) {
            list->checks.items[position] = list->checks.items[position - 1];
        }
        list->checks.items[position] = check;
    }
}

static bool has_remedy(const struct profile_rule *rule, const struct profile *profile)
{
    struct finding finding = make_finding(rule, profile);
    finding_release(&finding);
    return finding.cause->remedy != NULL;
}

bool doctor_top_finding(const struct profile *profile, struct text *line)
{
    const struct profile_rule *top = NULL;
    double largest = TOP_FINDING_PERCENT;
    for (const struct profile_rule *rule = profile_rules; rule < profile_rules + profile_rule_count;
         rule++) {
        struct share share = measure(rule, profile);
        if (share_of_work(&share) > largest && share.samples >= TOP_FINDING_SAMPLES &&
            has_remedy(rule, profile)) {
            top = rule;
            largest = share_of_work(&share);
        }
        share_release(&share);
    }
    if (top) {
        struct finding finding = make_finding(top, profile);
        text_add_format(line, "Top finding (%s): ", check_id_name(top->id));
        add_share(line, &finding, profile);
        text_add_char(line, '.');
        finding_release(&finding);
    }
    return top != NULL;
}
