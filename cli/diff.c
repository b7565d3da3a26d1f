/* `profile diff`: its flags, and the exit status of its gates. */
#include "analyzer/diff/output.h"
#include "analyzer/diff/rows.h"
#include "cli/graph_output.h"
#include "cli/inputs.h"
#include "cli/separate_inputs.h"
#include "cli/terminal.h"
#include "cli/time_gate.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum {
    USUAL_TOP = 15,
    CULPRITS_NAMED = 5,
};

static bool refuse_inputs(const char *cause, struct error *err)
{
    error_set(err, "%s", cause);
    return error_remedy(err, "Give BEFORE AFTER, or with repeats BEFORE... --versus AFTER...");
}

static bool list_inputs(const struct arguments *arguments, struct diff *diff, struct error *err)
{
    bool versus = false;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, "versus")) {
            if (versus) {
                return refuse_inputs("--versus is given twice", err);
            }
            versus = true;
        } else if (argument_is(argument, NULL)) {
            ARRAY_PUSH(diff->inputs.files, argument->value);
            diff->before_count += !versus;
        }
    }
    separate_inputs_repeat(&diff->inputs, arguments);
    size_t count = diff->inputs.files.count;
    if (versus) {
        return (diff->before_count > 0 && diff->before_count < count) ||
               refuse_inputs("--versus needs a profile on each side", err);
    }
    diff->before_count = 1;
    return count == 2 || refuse_inputs(count < 2 ? "diff needs two profiles"
                                                 : "more than two profiles need --versus between "
                                                   "those before and those after",
                                       err);
}

/* Two numbers are the sides' sums, and otherwise there is one for each input. */
static bool parse_requests(const struct arguments *arguments, struct diff *diff, struct error *err)
{
    const char *typed = arguments_string(arguments, "requests", NULL);
    if (!typed) {
        return true;
    }
    size_t inputs = diff->inputs.files.count;
    double *numbers = memory_new(inputs, sizeof *numbers);
    size_t count = 0;
    bool good = true;
    char *end = NULL;
    for (const char *next = typed; good && next; next = *end == ',' ? end + 1 : NULL) {
        double number = strtod(next, &end);
        good = number > 0 && isfinite(number) && count < inputs;
        if (good) {
            numbers[count++] = number;
        }
    }
    good = good && *end == '\0' && (count == 2 || count == inputs);
    size_t runs[] = {diff->before_count, inputs - diff->before_count};
    for (size_t i = 0; good && i < count; i++) {
        size_t side = count == inputs ? i >= diff->before_count : i;
        diff->requests[side] += numbers[i] / (double)runs[side];
        if (count == inputs) {
            ARRAY_PUSH(diff->run_requests, numbers[i]);
        }
    }
    free(numbers);
    if (!good) {
        error_set(err, "--requests cannot be \"%s\"", typed);
        error_remedy(err, "Give how many requests were served while each side was sampled, as in "
                          "--requests 1200000,1350000.\nWith repeats, give a number for each.");
    }
    return good;
}

static bool parse_options(const struct arguments *arguments, struct diff *diff, enum format *chosen,
                          double *limit, struct error *err)
{
    int format = FORMAT_TEXT;
    if (!list_inputs(arguments, diff, err) || !parse_requests(arguments, diff, err) ||
        !arguments_choice(arguments, "format", &format, err)) {
        return false;
    }
    long top = format == FORMAT_CSV || format == FORMAT_JSON ? 0 : USUAL_TOP;
    const char *graph = arguments_string(arguments, "output", NULL);
    bool good = arguments_integer(arguments, "top", 0, INT_MAX, &top, err) &&
                arguments_real(arguments, "fail-above", 0, 100, limit, err) &&
                (!graph || graph_output_check(graph, err));
    *chosen = (enum format)format;
    diff->top = (size_t)top;
    return good;
}

static int gate_on_shares(const struct comparison *comparison, double limit)
{
    struct diff_rows grown = diff_rows_grown_above(comparison, limit);
    size_t count = grown.changes.count;
    for (size_t i = 0; i < count && i < CULPRITS_NAMED; i++) {
        const struct change *change = grown.changes.items[i];
        terminal_say("%s grew by %.2f points, which is above --fail-above %g.", change->name,
                     change->total.after - change->total.before, limit);
    }
    free(grown.changes.items);
    if (count > CULPRITS_NAMED) {
        terminal_say("So did %s more.", grouped(count - CULPRITS_NAMED).digits);
    }
    return count > 0 ? EXIT_THRESHOLD : EXIT_DONE;
}

/* A row that is n/a never crosses the limit, so a gate on it would always pass. */
static bool check_gate(const struct comparison *comparison, double limit, struct error *err)
{
    for (size_t i = 0; isfinite(limit) && i < comparison->asked.count; i++) {
        const struct change *change = &comparison->asked.items[i];
        if (change->unavailable) {
            error_set(err, "--fail-above cannot watch %s: %s", change->name, change->unavailable);
            return error_remedy(err, "Record both sides to .svg or .pb.gz with kernel stacks, or "
                                     "leave it out.");
        }
        if (change->samples_before == 0 && change->samples_after == 0) {
            terminal_say("Warning: --fail-above watches %s, which neither side has, so it passes.",
                         change->name);
        }
    }
    return true;
}

static int gate_on_time(const struct comparison *comparison, double limit)
{
    const struct time_basis *times = &comparison->times;
    if (!isfinite(limit)) {
        return EXIT_DONE;
    }
    if (comparison->asked.count > 0) {
        return time_gate_on_names(comparison, limit);
    }
    return times->whole_obstacle ? time_gate_cannot_tell(times->whole_obstacle)
                                 : time_gate_on_whole(&times->cpu, limit);
}

/* The worse of the two gates' statuses. */
static int apply_gates(const struct comparison *comparison, double points, double percent)
{
    int of_shares = gate_on_shares(comparison, points);
    int of_time = gate_on_time(comparison, percent);
    return of_shares > of_time ? of_shares : of_time;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct diff diff = {0};
    struct printout out = {
        .stream = stdout, .colour = terminal_has_colour(stdout), .say = terminal_say};
    double limit = INFINITY;
    double time_limit = INFINITY;
    bool good = parse_options(arguments, &diff, &out.format, &limit, &err) &&
                time_gate_parse(arguments, &time_limit, &err) &&
                separate_inputs_load(&diff.inputs, arguments, &err) && diff_compare(&diff, &err);
    if (good) {
        diff_write(&diff, &out);
        const char *graph = arguments_string(arguments, "output", NULL);
        good = (!graph || graph_output_draw(&diff, graph, &err)) &&
               check_gate(diff.comparison, limit, &err);
    }
    int status = good ? apply_gates(diff.comparison, limit, time_limit) : terminal_fail(&err);
    diff_release(&diff);
    return status;
}

static const struct flag flags[] = {
    {"versus", 0, NULL, "stands between the repeats before and the repeats after"},
    {"output", 'o', "FILE.svg", "also draw a differential flame graph"},
    {"fail-above", 0, "POINTS",
     "exit with 1 if a share grew significantly, by more percentage points than this"},
    {"fail-slower", 0, "PERCENT",
     "exit with 1 if CPU time grew significantly, by more than this; with 2 if it cannot tell"},
    {"requests", 0, "BEFORE,AFTER",
     "how many requests each side, or each recording, served: compares CPU time for each"},
    {"symbol", 0, "NAME", "show, and gate on, only this function or @group; may be repeated"},
    {"match", 0, "REGEX", "the same for all the functions that match, as one row"},
    {"top", 0, "N", "the most rows of each verdict (15, but all in CSV and JSON); 0 shows all"},
    {"format", 0, FORMAT_CHOICES, "how to write the table (text)"},
    {0},
};

const struct verb diff_verb = {
    .name = "diff",
    .usage = "BEFORE AFTER [-o FILE.svg] [--fail-above POINTS]\n"
             "BEFORE... --versus AFTER... [-o FILE.svg] [--fail-slower PERCENT]",
    .summary = "Show what grew, shrank, appeared and vanished, and whether it is more than noise.",
    .details =
        "Shares add up to 100%, so when one shrinks the others grow, and get no slower. CPU time\n"
        "for each request tells the two apart. Repeats give the most trustworthy verdicts, and\n"
        "a verdict on time needs them. Recordings of a fixed duration (-d) compare CPU use for "
        "each\n"
        "second, unless --requests is given.\n"
        "\n"
        "  profile diff before.svg after.svg -o diff.svg\n"
        "  profile diff before.svg after.svg --requests 1200000,1350000\n"
        "  profile diff before.svg after.svg --symbol @softirq --symbol nf_hook_slow\n"
        "  profile diff main-*.svg --versus branch-*.svg --fail-above 2\n"
        "  profile diff main-*.svg --versus branch-*.svg --fail-slower 5\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};
