#include "analyzer/transform/filter.h"

#include "analyzer/transform/row_copy.h"
#include "analyzer/waits/idle.h"
#include "model/base/pair_set.h"
#include "model/frame_label.h"
#include "model/thread_state.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>

enum {
    MOST_LISTED = 12 /* threads, in a message */
};

struct rule {
    enum filter_action action;
    regex_t *expression;
};

struct wanted_thread {
    const char *name;
    uint64_t tid; /* 0 unless the name is a number */
};

struct filter {
    ARRAY(struct wanted_thread) threads;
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
    free(filter->threads.items);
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
    text_add_format(&filter->as_typed, "%s%s '%s'", filter->as_typed.length ? " " : "", flag,
                    pattern);
    ARRAY_PUSH(filter->rules, {action, expression});
    filter->focuses |= action == FILTER_FOCUS;
    return true;
}

void filter_add_thread(struct filter *filter, const char *thread)
{
    uint64_t tid = 0;
    ARRAY_PUSH(filter->threads, {thread, span_to_number(span_of(thread), &tid) ? tid : 0});
    text_add_format(&filter->as_typed, "%s--thread '%s'", filter->as_typed.length ? " " : "",
                    thread);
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

struct choice {
    const struct filter *filter;
    uint8_t *actions; /* by stack */
    bool *named;      /* by stack: its root has the name of a chosen thread */
};

/* The kernel keeps 15 bytes of a name. */
static bool names_thread(const char *wanted, const char *name)
{
    return strcmp(wanted, name) == 0 || fnmatch(wanted, name, 0) == 0 ||
           (strlen(name) == 15 && strncmp(wanted, name, 15) == 0);
}

/* Folded stacks do not mark the command, but it is their root too. */
static bool *match_roots(const struct filter *filter, const struct profile *profile)
{
    bool *named = memory_new(profile->stacks.count, sizeof *named);
    for (uint32_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        uint32_t parent = profile->stacks.items[i].parent;
        named[i] = named[parent];
        for (size_t j = 0; parent == STACK_EMPTY && j < filter->threads.count; j++) {
            named[i] |= names_thread(filter->threads.items[j].name,
                                     profile_string(profile, profile_leaf(profile, i)->name));
        }
    }
    return named;
}

static bool is_chosen(const struct choice *choice, uint32_t stack, int32_t tid)
{
    const struct filter *filter = choice->filter;
    bool of_thread = filter->threads.count == 0 || choice->named[stack];
    for (size_t i = 0; !of_thread && tid > 0 && i < filter->threads.count; i++) {
        of_thread = filter->threads.items[i].tid == (uint64_t)tid;
    }
    return of_thread && choice->actions[stack] == (filter->focuses ? 1U << FILTER_FOCUS : 0);
}

static void copy_chosen(const struct choice *choice, const struct profile *whole,
                        struct profile *part)
{
    struct row_copier *copier = row_copier_new(part, whole);
    for (size_t i = 0; i < whole->rows.count; i++) {
        const struct row *row = &whole->rows.items[i];
        struct error cannot_overflow;
        if (is_chosen(choice, row->stack, row->tid)) {
            row_copier_add(copier, i, row->slice, &cannot_overflow);
        }
    }
    for (size_t i = 0; i < whole->log.entries.count; i++) {
        const struct log_entry *entry = &whole->log.entries.items[i];
        if (is_chosen(choice, entry->stack, entry->tid)) {
            row_copier_log(copier, *entry);
        }
    }
    for (size_t i = 0; i < whole->lines.count; i++) {
        if (is_chosen(choice, whole->lines.items[i].stack, 0)) {
            row_copier_line(copier, whole->lines.items[i]);
        }
    }
    row_copier_free(copier);
}

void filter_apply(const struct filter *filter, struct profile **profile)
{
    if (filter->as_typed.length == 0) {
        return;
    }
    struct profile *whole = *profile;
    struct profile *part = profile_new_like(whole);
    struct choice choice = {filter, match_stacks(filter, whole), match_roots(filter, whole)};
    idle_waits_judge(whole);
    copy_chosen(&choice, whole, part);
    free(choice.actions);
    free(choice.named);

    struct value all = profile_total(whole);
    profile_scale_cpu_time(part, whole);
    profile_note(part, "%s kept %s of %s samples (%.1Lf%%); shares are of those kept.",
                 filter->as_typed.bytes, grouped(profile_total(part).samples).digits,
                 grouped(all.samples).digits,
                 all.weight ? 100 * ((long double)profile_total(part).weight / all.weight) : 0);
    profile_free(whole);
    *profile = part;
}

static void list_threads(const struct profile *profile, struct text *list)
{
    struct pair_set seen = {0};
    for (size_t i = 0; i < profile->rows.count && seen.pairs.count <= MOST_LISTED; i++) {
        const struct row *row = &profile->rows.items[i];
        const char *name = stack_command(profile, row->stack);
        size_t count = seen.pairs.count;
        if (*name && pair_set_add(&seen, (uintptr_t)name, (uint32_t)row->tid) == count) {
            text_add_format(list, count < MOST_LISTED ? "%s%s (%d)" : "%s...", count ? ", " : "",
                            name, row->tid);
        }
    }
    pair_set_release(&seen);
}

bool filter_check_threads(const struct filter *filter, const struct profile *profile,
                          struct error *err)
{
    const struct filter of_threads = {.threads = filter->threads};
    struct choice choice = {&of_threads, memory_new(profile->stacks.count, sizeof(uint8_t)),
                            match_roots(filter, profile)};
    bool found = filter->threads.count == 0;
    for (size_t i = 0; !found && i < profile->rows.count; i++) {
        found = is_chosen(&choice, profile->rows.items[i].stack, profile->rows.items[i].tid);
    }
    free(choice.actions);
    free(choice.named);
    if (found) {
        return true;
    }
    struct text list = {0};
    list_threads(profile, &list);
    error_set(err, "no samples are of --thread %s", filter->threads.items[0].name);
    error_remedy(err, "Give a thread's id, its name, or a pattern such as 'worker-*'. %s%s",
                 list.length ? "There are " : "The input names no threads.", text_string(&list));
    text_release(&list);
    return false;
}
