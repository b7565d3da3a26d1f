#include "analyzer/query/run_time.h"

#include "analyzer/query/selection.h"
#include "model/event_name.h"

#include <stdlib.h>

/* The share of lost samples up to which the others still add up to the time. */
static const double NEGLIGIBLE_LOSS = 0.01;

static bool is_clock(const struct origin *origin)
{
    struct span event = event_name_parse(span_of(origin->event)).base;
    return span_is(event, "cpu-clock") || span_is(event, "task-clock") || span_is(event, "cpu");
}

static bool is_cycles(const struct origin *origin)
{
    struct span event = event_name_parse(span_of(origin->event)).base;
    return span_is(event, "cycles") || span_is(event, "cpu-cycles") || span_is(event, "ref-cycles");
}

/* Two kinds of profile have the kernel's time without its stacks: Go's "cpu", and one made while
 * the kernel's addresses were hidden, which has a single kernel frame in their place. */
static bool leaves_out_kernel_time(const struct profile *profile)
{
    return profile->quality.kernel == ANSWER_NO && kernel_view(profile) == KERNEL_ABSENT &&
           !profile->origin.off_cpu && strcmp(profile->origin.event, "cpu") != 0;
}

/* Of the weight; NAN unless the profile is of whole CPUs. */
static double busy_proportion(const struct profile *profile)
{
    bool *idle = selection_idle(profile);
    if (!idle) {
        return NAN;
    }
    uint64_t busy = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        busy += idle[profile->rows.items[i].stack] ? 0 : profile->rows.items[i].weight;
    }
    free(idle);
    return (double)busy / fmax(1, (double)profile->weight);
}

/* Gives the reason where it cannot. */
static const char *find_whole(const struct profile *profile, double busy, double *whole_ns)
{
    const struct origin *origin = &profile->origin;
    const struct quality *quality = &profile->quality;
    if (origin->off_cpu) {
        bool timed = strcmp(origin->unit, "microseconds") == 0;
        *whole_ns = timed ? 1e3 * (double)profile->weight : 0;
        return timed ? NULL : "its waits are counted, not timed";
    }
    if (*origin->event && !is_clock(origin) && !is_cycles(origin)) {
        return "its event does not measure CPU time";
    }
    bool lossy = (double)quality->lost > NEGLIGIBLE_LOSS * (double)profile->samples ||
                 quality->throttled > 0;
    if (is_clock(origin) && strcmp(origin->unit, "nanoseconds") == 0 && !lossy) {
        /* The kernel's count is the larger where threads ended before their first sample. */
        *whole_ns = fmax((double)profile->weight, (double)origin->cpu_time_ns);
    } else if (origin->cpu_time_ns > 0 && busy > 0) {
        *whole_ns = (double)origin->cpu_time_ns / busy;
    }
    if (*whole_ns > 0) {
        return NULL;
    }
    return lossy ? "it lost too many samples" : "it has counts and no times";
}

struct run_time run_time_of(const struct profile *profile)
{
    const struct origin *origin = &profile->origin;
    double busy = busy_proportion(profile);
    struct run_time time = {
        .user_only = leaves_out_kernel_time(profile),
        .whole_cpus = !isnan(busy),
        .counts_idle = !*origin->event || is_clock(origin),
        .busy_percent = NAN,
    };
    time.unknown = find_whole(profile, time.whole_cpus ? busy : 1, &time.whole_ns);
    time.cpu_ns = time.whole_ns * (time.whole_cpus ? busy : 1);
    double elapsed_ns = (double)origin->duration_ns * origin->whole_cpus;
    if (time.counts_idle) {
        time.busy_percent = 100 * busy;
    } else if (!time.unknown && elapsed_ns > 0) {
        time.busy_percent = fmin(100, 100 * time.cpu_ns / elapsed_ns);
    }
    return time;
}
