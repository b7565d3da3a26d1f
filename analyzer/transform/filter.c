#include "analyzer/transform/filter.h"

#include "analyzer/transform/row_copy.h"
#include "model/frame_label.h"

#include <regex.h>
#include <stdlib.h>

struct rule {
    enum filter_action action;
    regex_t *expression;
};

struct filter {
    ARRAY(struct rule) rules;
    bool focuses;
    struct text as_typed;
};

struct filter *filter_new(void)
{
    return memory_new(1, sizeof(struct filter));
}

void filter_free(struct filter *filter)
{
    if (!filter) {
        return;
    }
    for (size_t i = 0; i < filter->rules.count; i++) {
        regfree(filter->rules.items[i].expression);
        free(filter->rules.items[i].expression);
    }
    free(filter->rules.items);
    text_release(&filter->as_typed);
    free(filter);
}

bool filter_add(struct filter *filter, enum filter_action action, const char *pattern,
                struct error *err)
{
    const char *flag = action == FILTER_FOCUS ? "--focus" : "--ignore";
    regex_t *expression = memory_new(1, sizeof *expression);
    int status = regcomp(expression, pattern, REG_EXTENDED | REG_NOSUB);
    if (status != 0) {
        char reason[128];
        regerror(status, expression, reason, sizeof reason);
        free(expression);
        error_set(err, "%s \"%s\" is not a regular expression: %s", flag, pattern, reason);
        return error_remedy(err,
                            "Put a backslash before each of ( ) [ { * + ? that is part of a name.");
    }
    text_add_format(&filter->as_typed, "%s%s '%s'", filter->rules.count ? " " : "", flag, pattern);
    ARRAY_PUSH(filter->rules, {action, expression});
    filter->focuses |= action == FILTER_FOCUS;
    return true;
}

/* A bit for each action that one of the frame's spellings calls for. */
static uint8_t match_frame(const struct filter *filter, const char *name, const char *label)
{
    bool differs = strcmp(name, label) != 0;
    uint8_t actions = 0;
    for (size_t i = 0; i < filter->rules.count; i++) {
        const struct rule *rule = &filter->rules.items[i];
        if (regexec(rule->expression, name, 0, NULL, 0) == 0 ||
            (differs && regexec(rule->expression, label, 0, NULL, 0) == 0)) {
            actions |= (uint8_t)(1U << rule->action);
        }
    }
    return actions;
}

static uint8_t *match_stacks(const struct filter *filter, const struct profile *profile)
{
    uint8_t *of_frame = memory_new(profile->frames.count, sizeof *of_frame);
    struct text label = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        size_t first = profile_first_alike(profile, i);
        if (first < i) {
            of_frame[i] = of_frame[first];
            continue;
        }
        const struct frame *frame = &profile->frames.items[i];
        text_truncate(&label, 0);
        frame_label_add(profile, frame, &label);
        of_frame[i] = match_frame(filter, profile_string(profile, frame->name), label.bytes);
    }
    uint8_t *of_stack = memory_new(profile->stacks.count, sizeof *of_stack);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        of_stack[i] = of_stack[stack.parent] | of_frame[stack.frame];
    }
    text_release(&label);
    free(of_frame);
    return of_stack;
}

/* From 0 to 1: how much of an event's weight is left. */
static long double kept_of(const struct profile *whole, const struct profile *part, size_t event)
{
    uint64_t weight = whole->rows.columns[event].total.weight;
    return weight ? (long double)part->rows.columns[event].total.weight / weight : 0;
}

/* The first event that measures CPU time, or else the counted one. */
static size_t cpu_time_event(const struct profile *profile)
{
    for (size_t i = 0; i < profile->event_count; i++) {
        if (event_is_clock(&profile->events[i]) || profile->events[i].kind == EVENT_CYCLES) {
            return i;
        }
    }
    return 0;
}

static void describe_part(const struct filter *filter, const struct profile *whole,
                          struct profile *part)
{
    /* A clock's samples tell the part's time, and nothing says that what no sample saw belongs to
     * it. Other events have only their share of the whole's time to go by. */
    const struct event *event = profile_event(whole);
    bool times_itself = event_is_clock(event) && event->unit.kind == UNIT_NANOSECONDS;
    long double kept = times_itself ? 0 : kept_of(whole, part, cpu_time_event(whole));
    part->origin.cpu_time_ns = (uint64_t)(whole->origin.cpu_time_ns * kept);
    profile_note(part, "%s kept %s of %s samples (%.1Lf%%); shares are of those kept.",
                 filter->as_typed.bytes, grouped(profile_total(part).samples).digits,
                 grouped(profile_total(whole).samples).digits, 100 * kept_of(whole, part, 0));
}

void filter_apply(const struct filter *filter, struct profile **profile)
{
    if (filter->rules.count == 0) {
        return;
    }
    struct profile *whole = *profile;
    struct profile *part = profile_new_like(whole);
    uint8_t *actions = match_stacks(filter, whole);
    uint8_t wanted = filter->focuses ? 1U << FILTER_FOCUS : 0;
    struct row_copier *copier = row_copier_new(part, whole);
    for (size_t i = 0; i < whole->rows.count; i++) {
        struct error cannot_overflow;
        if (actions[whole->rows.items[i].stack] == wanted) {
            row_copier_add(copier, i, whole->rows.items[i].slice, &cannot_overflow);
        }
    }
    row_copier_free(copier);
    free(actions);
    describe_part(filter, whole, part);
    profile_free(whole);
    *profile = part;
}
