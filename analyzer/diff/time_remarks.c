#include "analyzer/diff/time_remarks.h"

#include "analyzer/diff/ratio_output.h"
#include "analyzer/diff/rows.h"
#include "analyzer/output/percent.h"

#include <math.h>

static const double NOTABLE_UNSAMPLED = 0.02;

static void write_change(const struct diff *diff, const struct printout *out)
{
    const struct comparison *comparison = diff->comparison;
    const struct time_basis *times = &comparison->times;
    const struct event *event = profile_event(diff->inputs.profiles.items[0]);
    const char *kind = event_is_wall(event)           ? "Threads' wall time"
                       : event_is_wait(event)         ? "Time off-CPU"
                       : comparison->before.user_only ? "CPU time in user mode"
                                                      : "CPU time";
    double before = times->cpu.before;
    double after = times->cpu.after;
    if (isnan(times->cpu.change)) {
        before = comparison->before.cpu_time_ns / 1e9 / times->mean_requests[0];
        after = comparison->after.cpu_time_ns / 1e9 / times->mean_requests[1];
    }
    bool each = diff->requests[0] > 0;
    double scale = each ? 1e6 : 1;
    int decimals = fmin(before, after) * scale < 100 ? 3 : 1;
    const char *unit = each ? "µs" : "s";
    const char *scope = diff->inputs.profiles.count > 2 ? " of a mean run" : "";
    printout_remark(out, "%s%s: %.*f %s before, %.*f %s after (%+.1f%%).", kind,
                    each ? " for each request" : scope, decimals, before * scale, unit, decimals,
                    after * scale, unit, 100 * (after / before - 1));
}

static void write_verdict(const struct time_basis *times, const struct printout *out)
{
    if (times->whole_obstacle) {
        printout_remark(out, "No verdict on time: %s.", times->whole_obstacle->cause);
        return;
    }
    struct text interval = {0};
    ratio_add_interval(&times->cpu, &interval);
    printout_remark(out, "That is %s: the 95%% interval is %s.",
                    times->cpu.significant ? "significant" : "not significant",
                    text_string(&interval));
    text_release(&interval);
    if (times->function_obstacle) {
        printout_remark(out, "No verdict on each function's time: %s.",
                        times->function_obstacle->cause);
    }
}

/* A profile does not say whether it ended with its target or by the clock. */
static void write_scope(const struct comparison *comparison, const struct printout *out)
{
    double before = comparison->before.duration_ns / 1e9;
    double after = comparison->after.duration_ns / 1e9;
    if (comparison->times.equal_lengths) {
        printout_remark(out,
                        "Each recording lasts %.1f s. If -d ended them, this compares CPU use for "
                        "each second, not for a job,",
                        before);
        printout_remark(out, "and a saturated server that got slower shows no change: give "
                             "--requests.");
    } else if (!isnan(before + after)) {
        printout_remark(out,
                        "Each recording is taken to cover one whole job: they last %.2f s before "
                        "and %.2f s after.",
                        before, after);
    }
}

void time_remarks_write_unsampled(const struct comparison *comparison, const struct printout *out)
{
    double before = comparison->before.unsampled_ns / comparison->before.cpu_time_ns;
    double after = comparison->after.unsampled_ns / comparison->after.cpu_time_ns;
    if (fmax(before, after) > NOTABLE_UNSAMPLED) {
        printout_remark(out,
                        "No sample saw %s of the CPU time before, and %s after. It is in no "
                        "function's time.",
                        percent_text(100 * before).digits, percent_text(100 * after).digits);
    }
}

void time_remarks_write(const struct diff *diff, const struct printout *out)
{
    const struct comparison *comparison = diff->comparison;
    if (!isnan(comparison->before.busy_percent + comparison->after.busy_percent)) {
        printout_remark(out, "The CPUs were busy in %s of the samples before, and %s after.",
                        percent_text(comparison->before.busy_percent).digits,
                        percent_text(comparison->after.busy_percent).digits);
    }
    if (!diff_knows_time(comparison) || comparison->before.cpu_time_ns == 0) {
        return;
    }
    write_change(diff, out);
    if (isnan(comparison->times.cpu.change)) {
        return;
    }
    write_verdict(&comparison->times, out);
    if (diff->requests[0] == 0) {
        write_scope(comparison, out);
    }
    time_remarks_write_unsampled(comparison, out);
}
