#include "cli/time_gate.h"

#include "analyzer/diff/ratio_output.h"
#include "cli/terminal.h"

#include <math.h>

static const double HIGHEST_LIMIT = 1e6;

bool time_gate_parse(const struct arguments *arguments, double *limit, struct error *err)
{
    *limit = INFINITY;
    return arguments_real(arguments, "fail-slower", 0, HIGHEST_LIMIT, limit, err);
}

/* A change of exactly the limit is not above it, however it was rounded. */
static bool is_above(double change, double limit)
{
    return change > limit + 1e-9;
}

int time_gate_cannot_tell(const struct error *obstacle)
{
    struct error err = *obstacle;
    error_prefix(&err, "--fail-slower cannot tell");
    return terminal_fail(&err);
}

int time_gate_on_whole(const struct ratio_estimate *cpu, double limit)
{
    if (cpu->significant && is_above(cpu->change, limit)) {
        terminal_say("CPU time grew by %.2f%%, which is above --fail-slower %g.", cpu->change,
                     limit);
        return EXIT_THRESHOLD;
    }
    if (is_above(cpu->interval.high, limit)) {
        terminal_say("--fail-slower %g passes, but a growth of up to %.2f%% is not ruled out. More "
                     "runs would narrow that.",
                     limit, cpu->interval.high);
    }
    return EXIT_DONE;
}

static bool can_watch(const struct change *change, struct error *err)
{
    if (change->unavailable) {
        error_set(err, "%s", change->unavailable);
        error_remedy(err, "Record both sides with kernel stacks, or leave it out.");
    } else if (change->samples_before == 0 && change->samples_after == 0) {
        error_set(err, "neither side has it");
        error_remedy(err, "Check its spelling against `profile report`, or leave it out.");
    } else if (isnan(change->time.p_value)) {
        error_set(err, "it has too few samples");
        error_remedy(err, "Give more runs or longer ones, or leave it out.");
    } else {
        return true;
    }
    return error_prefix(err, "--fail-slower cannot watch %s", change->name);
}

int time_gate_on_names(const struct comparison *comparison, double limit)
{
    if (comparison->times.function_obstacle) {
        return time_gate_cannot_tell(comparison->times.function_obstacle);
    }
    bool blind = false;
    bool slower = false;
    for (size_t i = 0; i < comparison->asked.count; i++) {
        const struct change *change = &comparison->asked.items[i];
        struct error err;
        if (!can_watch(change, &err)) {
            terminal_warn(&err);
            blind = true;
        } else if (change->time.significant && is_above(change->time.change, limit)) {
            terminal_say("The CPU time of %s grew (%s), which is above --fail-slower %g.",
                         change->name, change_text(change->time.change, 2).digits, limit);
            slower = true;
        } else if (is_above(change->time.change, limit)) {
            terminal_say("--fail-slower %g passes %s (%s), since noise could explain that. More "
                         "runs would tell.",
                         limit, change->name, change_text(change->time.change, 2).digits);
        }
    }
    if (blind) {
        return EXIT_ERROR;
    }
    return slower ? EXIT_THRESHOLD : EXIT_DONE;
}
