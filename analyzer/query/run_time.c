#include "analyzer/query/run_time.h"

#include "analyzer/query/selection.h"

#include <stdlib.h>

/* The share of lost samples up to which the others still add up to the time. */
static const double NEGLIGIBLE_LOSS = 0.01;

/* Two kinds of profile have the kernel's time without its stacks: one by a runtime's own clock, and
 * one made while the kernel's addresses were hidden, which has a single kernel frame instead. */
static bool leaves_out_kernel_time(const struct profile *profile)
{
    const struct event *event = profile_event(profile);
    return profile->quality.kernel == ANSWER_NO && kernel_view(profile) == KERNEL_ABSENT &&
           !event_is_wait(event) && event->kind != EVENT_RUNTIME_CLOCK;
}

/* The part of the weight that is not idle; NAN unless the profile is of whole CPUs. */
static double busy_proportion(const struct profile *profile)
{
    bool *idle = selection_idle(profile);
    if (!idle) {
        return NAN;
    }
    uint64_t busy = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        busy += idle[profile->rows.items[i].stack] ? 0 : profile_value(profile, i).weight;
    }
    free(idle);
    return (double)busy / fmax(1, (double)profile_total(profile).weight);
}

/* Sets the three times. Returns why they are not known, or NULL. */
static const char *find_times(const struct profile *profile, double busy, struct run_time *time)
{
    const struct quality *quality = &profile->quality;
    const struct event *event = profile_event(profile);
    struct value total = profile_total(profile);
    double counted_ns = (double)profile->origin.cpu_time_ns;
    if (event_is_wait(event)) {
        bool timed = event->unit.kind == UNIT_MICROSECONDS;
        time->whole_ns = timed ? 1e3 * (double)total.weight : 0;
        time->cpu_ns = time->whole_ns * busy;
        return timed ? NULL : "its waits are counted, not timed";
    }
    if (!event_may_measure_time(event)) {
        return "its event does not measure CPU time";
    }
    bool lossy =
        (double)quality->lost > NEGLIGIBLE_LOSS * (double)total.samples || quality->throttled > 0;
    if (event_is_clock(event) && event->unit.kind == UNIT_NANOSECONDS &&
        (!lossy || counted_ns > 0)) {
        /* The kernel's count is the larger where samples were lost, or threads ended before their
         * first. Nothing says that this time went where the rest did. */
        time->whole_ns = (double)total.weight;
        time->cpu_ns = fmax(time->whole_ns * busy, counted_ns);
        time->unsampled_ns = time->cpu_ns - time->whole_ns * busy;
    } else if (counted_ns > 0 && busy > 0) {
        time->whole_ns = counted_ns / busy;
        time->cpu_ns = counted_ns;
    }
    if (time->whole_ns > 0) {
        return NULL;
    }
    time->cpu_ns = time->unsampled_ns = 0;
    return lossy ? "it lost too many samples" : "it has counts and no times";
}

struct run_time run_time_of(const struct profile *profile)
{
    const struct origin *origin = &profile->origin;
    const struct event *event = profile_event(profile);
    double busy = busy_proportion(profile);
    struct run_time time = {
        .user_only = leaves_out_kernel_time(profile),
        .whole_cpus = !isnan(busy),
        .counts_idle = event->kind == EVENT_UNKNOWN || event_is_clock(event),
        .busy_percent = NAN,
    };
    time.unknown = find_times(profile, time.whole_cpus ? busy : 1, &time);
    double elapsed_ns = (double)origin->duration_ns * origin->whole_cpus;
    if (time.counts_idle) {
        time.busy_percent = 100 * busy;
    } else if (!time.unknown && elapsed_ns > 0) {
        time.busy_percent = fmin(100, 100 * time.cpu_ns / elapsed_ns);
    }
    return time;
}
