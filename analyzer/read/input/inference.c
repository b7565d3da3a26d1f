#include "analyzer/read/input/inference.h"

#include "model/base/span.h"
#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_LIKELY_PERIOD = 50000,
    /* So many samples take eleven days of CPU time at 1,000 Hz; so many cycles, under a second. */
    MOST_LIKELY_SAMPLES = 1000000000,
};

/* Ours, and what bcc and bpftrace put in place of frames that they could not get. */
static const char *const MISSING_FRAMES[] = {MARKER_INCOMPLETE, "[Missed User Stack]",
                                             "[Missed Kernel Stack]", "<unwind failure>"};

/* No thread is on a CPU for so much of its time in the scheduler. */
static const double LIKELY_WAITING_SHARE = 0.9;

static uint8_t flag_of(const struct profile *profile, const struct frame *frame)
{
    const char *name = profile_string(profile, frame->name);
    if ((*name != '[' && *name != '<') || frame->kind == FRAME_COMMAND) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(MISSING_FRAMES); i++) {
        if (strcmp(name, MISSING_FRAMES[i]) == 0) {
            return ROW_INCOMPLETE;
        }
    }
    return strcmp(name, NAME_UNKNOWN) == 0 ? ROW_UNKNOWN : 0;
}

/* The flags follow from the stack, so rows that were distinct stay distinct. */
static void flag_rows(struct profile *profile, const uint8_t *frame_flags)
{
    uint8_t *stack_flags = memory_new(profile->stacks.count, sizeof *stack_flags);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        stack_flags[i] = stack_flags[stack.parent] | frame_flags[stack.frame];
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        profile->rows.items[i].flags |= stack_flags[profile->rows.items[i].stack];
    }
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        profile->log.entries.items[i].flags |= stack_flags[profile->log.entries.items[i].stack];
    }
    free(stack_flags);
}

void infer_quality(struct profile *profile)
{
    uint8_t *frame_flags = memory_new(profile->frames.count, sizeof *frame_flags);
    uint32_t seen = 0;
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        frame_flags[i] = flag_of(profile, frame);
        seen |= frame_flags[i];
        if (frame->kind == FRAME_KERNEL) {
            profile->quality.kernel = ANSWER_YES;
        }
    }
    if (seen) {
        flag_rows(profile, frame_flags);
        profile->quality.known_flags |= seen;
    }
    free(frame_flags);
}

uint64_t common_factor_of_counts(const struct profile *profile)
{
    uint64_t factor = 0;
    for (size_t i = 0; i < profile->rows.count && factor != 1; i++) {
        for (uint64_t other = profile_value(profile, i).samples; other != 0;) {
            uint64_t remainder = factor % other;
            factor = other;
            other = remainder;
        }
    }
    return factor;
}

void infer_periods(struct profile *profile)
{
    uint64_t factor = common_factor_of_counts(profile);
    if (factor >= SHORTEST_LIKELY_PERIOD && profile->rows.count > 2 &&
        profile_total(profile).samples == profile_total(profile).weight) {
        profile_note(profile,
                     "Every count is a multiple of %s, so these are probably periods, of "
                     "%s samples. Intervals and significance do not hold.",
                     grouped(factor).digits,
                     grouped(profile_total(profile).samples / factor).digits);
    } else if (profile_total(profile).samples > MOST_LIKELY_SAMPLES) {
        profile_note(profile, "The counts are so large that they are probably periods and not "
                              "samples. If so, intervals and significance do not hold.");
    }
}

static bool is_scheduler(const struct profile *profile, const struct frame *frame)
{
    struct span name = span_of(profile_string(profile, frame->name));
    return span_is(name, "schedule")
               ? frame->kind == FRAME_KERNEL
               : span_is(name, "__schedule") || span_starts(name, "finish_task_switch");
}

void infer_waits(struct profile *profile)
{
    bool *switches = memory_new(profile->frames.count, sizeof *switches);
    for (size_t i = 0; i < profile->frames.count; i++) {
        switches[i] = is_scheduler(profile, &profile->frames.items[i]);
    }
    bool *waits = memory_new(profile->stacks.count, sizeof *waits);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        waits[i] =
            waits[profile->stacks.items[i].parent] || switches[profile->stacks.items[i].frame];
    }
    double waiting = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        waiting +=
            waits[profile->rows.items[i].stack] ? (double)profile_value(profile, i).weight : 0;
    }
    free(waits);
    free(switches);
    if (!event_is_wait(profile_event(profile)) &&
        waiting > LIKELY_WAITING_SHARE * (double)profile_total(profile).weight) {
        profile_note(profile,
                     "The stacks end in the scheduler, so the counts may be times off the "
                     "CPU and not samples. If so, intervals and significance do not hold.");
    }
}
