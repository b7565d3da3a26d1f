#include "collector/coverage/coverage.h"

#include <math.h>

static const double NOTABLE_SHARE = 0.02;
/* The kernel reports some of its times in steps of 10 ms, and splits them by ticks as long. */
static const double TICK_NS = 10e6;
static const double NOTABLE_NS = 3 * 10e6;
static const double MOST_CPUS_VISITED = 16;

static const char *const EXPLANATIONS[GAPS] = {
    [GAP_EARLIER_CHILDREN] =
        "is in child processes that were already running: add --children to sample them.",
    [GAP_PRIVILEGED] = "came after the exec of a setuid program, or another change of privilege, "
                       "where the kernel does not let this user sample: run as root.",
    [GAP_LOST] = "is in lost samples.",
    [GAP_THROTTLED] = "is missing, probably because the kernel throttled the sampling: lower -F.",
    [GAP_SHORT_THREADS] =
        "is missing, probably in short-lived threads that end before their first sample, or run "
        "for only a few periods. A higher -F sees more of them, and root, --cgroup or --all sees "
        "them all.",
    [GAP_REGAINED] = "is missing, probably just after the exec of a setuid program, until it was "
                     "attached to again. --cgroup or --all has no such gap.",
    [GAP_EVENTS_OFF] = "is missing, probably while the kernel switched, woke or ended threads, "
                       "when their own events are off, or in brief setuid programs. --cgroup or "
                       "--all sees more of it.",
    [GAP_SHARED_COUNTER] = "is missing, probably because the counter was shared with another "
                           "profiler, or was off while the kernel switched or ended threads.",
    [GAP_DROPPED_TICKS] = "is missing, probably because sampling ticks were dropped, by a "
                          "hypervisor or while interrupts were off.",
};

/* The share of the targets' time that a clock can sample. */
static double mode_share(const struct time_account *account, const struct sampled_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    struct cpu_time used = account->used[LEDGER_SAMPLED];
    if (!event_is_clock(&event->type) || (!attr->exclude_kernel && !attr->exclude_user)) {
        return 1;
    }
    if (used.total == 0) {
        return NAN;
    }
    double user = fmin(1, (double)used.user / (double)used.total);
    return attr->exclude_kernel ? user : 1 - user;
}

/* The ledger misses the end of a process that nobody in it waits for, and then the events' own time
 * is the larger. That includes what a hypervisor stole, so `doubt_ns` is set to as much. */
static double time_used(const struct time_account *account, double sampled_ns, double *doubt_ns)
{
    double busy = (double)account->busy_ns;
    double steal = fmin(busy, (double)account->steal_ns);
    if (account->mode == SAMPLING_WHOLE_CPUS) {
        *doubt_ns = 2 * TICK_NS * (double)account->cpus;
        return busy - steal;
    }
    double timed = account->running_ns > 0 ? (double)account->running_ns : sampled_ns;
    double stolen = busy > 0 ? timed * steal / busy : 0;
    double in_ledger = (double)account->used[LEDGER_SAMPLED].total;
    *doubt_ns = timed - stolen > in_ledger ? stolen : 0;
    return fmax(in_ledger, timed - stolen);
}

/* The kernel counts lost records of every kind together. No more of them were samples than there
 * are periods without one. */
static uint64_t lost_samples(const struct time_account *account, const struct sampled_event *event,
                             struct value samples, double used_ns)
{
    const struct perf_event_attr *attr = &event->attr;
    double share = mode_share(account, event);
    double taken = (double)samples.samples;
    double due = INFINITY;
    if (account->count > 0) {
        /* A period that varies may be as short as one event. */
        double count = (double)account->count;
        due = attr->freq ? taken + count - (double)samples.weight
                         : count / (double)attr->sample_period;
    } else if (!attr->freq && event->type.frequency > 0 && used_ns > 0) {
        due = used_ns / 1e9 * event->type.frequency;
    }
    due *= share > 0 ? share : 1;
    return (uint64_t)fmin((double)account->lost_records, fmax(0, ceil(due - taken)));
}

static double time_covered(const struct time_account *account, const struct sampled_event *event,
                           struct value samples, const struct coverage *coverage)
{
    if (event_is_clock(&event->type)) {
        return (double)samples.weight;
    }
    if (event_is_wait(&event->type) || event_is_counted(event)) {
        return coverage->used_ns;
    }
    double counting_ns = coverage->used_ns;
    if (event_needs_counter(event) && account->running_ns > 0) {
        counting_ns = fmin(counting_ns, (double)account->running_ns);
    }
    if (account->count > 0) {
        return counting_ns * fmin(1, (double)samples.weight / (double)account->count);
    }
    double lost = (double)coverage->lost_samples;
    return counting_ns * (1 - lost / fmax(1, lost + (double)samples.samples));
}

/* How much may be missing by chance: a period is cut short on each CPU that a thread visits, and
 * where not every period of the targets gives a sample, their number varies. That is no excuse if
 * so many threads ended that the periods which they cut short account for all that is missing. */
static double chance_ns(const struct time_account *account, const struct sampled_event *event,
                        const struct coverage *coverage, double missing_ns, double period_ns)
{
    double share = mode_share(account, event);
    bool varies = account->mode == SAMPLING_FILTERED_CPUS || event->attr.freq;
    double variance = coverage->sampled_ns * period_ns * (varies ? 1 : 1 - share) +
                      coverage->used_ns * TICK_NS * share * (1 - share);
    bool exits_explain = !varies && (double)account->exits * period_ns >= missing_ns;
    return NOTABLE_NS + period_ns * fmin((double)account->cpus, MOST_CPUS_VISITED) +
           (exits_explain ? 0 : 3 * sqrt(variance));
}

/* The first cause that could account for half of `missing_ns`; GAPS if none is missing after all.
 */
static enum gap likely_cause(const struct time_account *account, const struct sampled_event *event,
                             const struct coverage *coverage, double missing_ns, double period_ns)
{
    double half = missing_ns / 2;
    bool by_thread = account->mode == SAMPLING_THREADS;
    if (account->throttled > 0) {
        return GAP_THROTTLED;
    }
    if ((double)account->exits * period_ns >= half) {
        return GAP_SHORT_THREADS;
    }
    bool is_clock = event_is_clock(&event->type);
    bool was_off =
        account->running_ns > 0 && coverage->used_ns - (double)account->running_ns >= half;
    if (was_off && (is_clock || event_needs_counter(event))) {
        return account->regained > 0 ? GAP_REGAINED
               : is_clock            ? GAP_EVENTS_OFF
                                     : GAP_SHARED_COUNTER;
    }
    /* The periods of samples add up to the event's count only roughly, if they vary. */
    if (event->attr.freq) {
        return GAPS;
    }
    bool many_threads = by_thread && (double)account->live_threads * period_ns >= half;
    bool was_stolen = is_clock && (double)account->steal_ns >= half;
    return many_threads && !was_stolen ? GAP_SHORT_THREADS : GAP_DROPPED_TICKS;
}

struct coverage coverage_measure(const struct time_account *account,
                                 const struct sampled_event *event, struct value samples)
{
    bool is_clock = event_is_clock(&event->type);
    double share = mode_share(account, event);
    double doubt_ns = 0;
    struct coverage coverage = {.user_only = is_clock && event->attr.exclude_kernel,
                                .whole_cpus = account->mode == SAMPLING_WHOLE_CPUS};
    coverage.used_ns = time_used(account, is_clock ? (double)samples.weight : 0, &doubt_ns);
    coverage.lost_samples = lost_samples(account, event, samples, coverage.used_ns);
    coverage.covered_ns = time_covered(account, event, samples, &coverage);
    coverage.sampled_ns = isnan(share) ? coverage.covered_ns : coverage.used_ns * share;

    struct cpu_time earlier = account->used[LEDGER_EARLIER];
    struct cpu_time privileged = account->used[LEDGER_PRIVILEGED];
    double *gaps = coverage.gaps_ns;
    gaps[GAP_EARLIER_CHILDREN] = (double)(coverage.user_only ? earlier.user : earlier.total);
    gaps[GAP_PRIVILEGED] = (double)(coverage.user_only ? privileged.user : privileged.total);
    if (event_is_wait(&event->type) || event_is_counted(event) || isnan(share)) {
        return coverage;
    }
    double period_ns = samples.samples > 0 ? coverage.covered_ns / (double)samples.samples
                                           : 1e9 / fmax(1, event->type.frequency);
    double missing_ns = fmax(0, coverage.sampled_ns - coverage.covered_ns);
    gaps[GAP_LOST] = fmin(missing_ns, (double)coverage.lost_samples * period_ns);
    missing_ns -= gaps[GAP_LOST];
    if (missing_ns > doubt_ns + chance_ns(account, event, &coverage, missing_ns, period_ns)) {
        enum gap cause = likely_cause(account, event, &coverage, missing_ns, period_ns);
        /* The kernel's split into modes can be far off, and is no evidence by itself. */
        bool one_mode = is_clock && (event->attr.exclude_kernel || event->attr.exclude_user);
        bool is_evident = cause == GAP_SHORT_THREADS || cause == GAP_THROTTLED;
        if (cause != GAPS && (!one_mode || is_evident)) {
            gaps[cause] = missing_ns;
        }
    }
    return coverage;
}

static double missing_time(const struct coverage *coverage)
{
    double missing_ns = 0;
    for (int gap = 0; gap < GAPS; gap++) {
        missing_ns += coverage->gaps_ns[gap];
    }
    return missing_ns;
}

bool coverage_falls_short(const struct coverage *coverage)
{
    double missing_ns = missing_time(coverage);
    return missing_ns > NOTABLE_NS &&
           missing_ns > NOTABLE_SHARE * (missing_ns + coverage->covered_ns);
}

void coverage_describe(const struct coverage *coverage, struct text *text)
{
    double missing_ns = missing_time(coverage);
    double whole_ns = missing_ns + coverage->covered_ns;
    text_add_format(text, "The samples cover only %.0f%% of the %.2f s of %s time that %s used.",
                    100 * coverage->covered_ns / whole_ns, whole_ns / 1e9,
                    coverage->user_only ? "user CPU" : "CPU",
                    coverage->whole_cpus ? "all processes" : "the target and its descendants");
    for (int gap = 0; gap < GAPS; gap++) {
        if (coverage->gaps_ns[gap] >= fmin(missing_ns / GAPS, NOTABLE_SHARE * whole_ns)) {
            text_add_format(text, " %.2f s %s", coverage->gaps_ns[gap] / 1e9, EXPLANATIONS[gap]);
        }
    }
}
