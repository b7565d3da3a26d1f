/* `profile compare`: its flags, its progress and its exit status. */
#include "cli/graph_output.h"
#include "cli/interruption.h"
#include "cli/terminal.h"
#include "cli/time_gate.h"
#include "harness/compare/output.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_TOP = 15,
    MOST_REPEATS = 10000,
};

struct request {
    struct series_order order;
    enum format format;
    const char *graph; /* or NULL */
    double limit;      /* of --fail-slower */
};

static bool parse_commands(const struct arguments *arguments, struct series_order *order,
                           struct error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, NULL) && count++ < SIDES) {
            order->commands[count - 1] = argument->value;
        }
    }
    if (count != SIDES) {
        error_set(err, "compare needs two commands, and was given %zu", count);
        return error_remedy(err, "Put each in quotes: profile compare './old input' './new input'");
    }
    for (enum side side = SIDE_BEFORE; side < SIDES; side++) {
        const char *command = order->commands[side];
        if (command[strspn(command, " \t\n")] == '\0') {
            error_set(err, "the command %s is empty", side_name(side));
            return error_remedy(err, "If it came from a variable, check that this is set.");
        }
    }
    return true;
}

/* Asks an empty profile, so that a faulty query is found before any command runs. */
static bool check_query(struct query query, struct error *err)
{
    if (!*query.text) {
        error_set(err, "a --symbol or --match is empty");
        return error_remedy(err, "Give a name, or leave it out for the usual table.");
    }
    struct profile *empty = profile_new();
    struct selection *selection =
        selections_make((const struct profile *const *)&empty, 1, query, err);
    bool good = selection != NULL;
    if (good) {
        selections_free(selection, 1);
    }
    profile_free(empty);
    return good;
}

static bool parse_queries(const struct arguments *arguments, struct input_set *inputs,
                          struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        struct query query = {argument->value, argument_is(argument, "match")};
        if (argument_is(argument, "symbol") || argument_is(argument, "match")) {
            if (!check_query(query, err)) {
                return false;
            }
            ARRAY_PUSH(inputs->queries, query);
        }
    }
    return true;
}

static bool parse_request(const struct arguments *arguments, struct request *request,
                          struct diff *diff, struct error *err)
{
    int format = FORMAT_TEXT;
    if (!parse_commands(arguments, &request->order, err) ||
        !arguments_choice(arguments, "format", &format, err)) {
        return false;
    }
    long pairs = 0;
    long top = format == FORMAT_CSV || format == FORMAT_JSON ? 0 : USUAL_TOP;
    request->graph = arguments_string(arguments, "output", NULL);
    bool good = arguments_integer(arguments, "repeats", 1, MOST_REPEATS, &pairs, err) &&
                arguments_integer(arguments, "top", 0, INT_MAX, &top, err) &&
                time_gate_parse(arguments, &request->limit, err) &&
                parse_queries(arguments, &diff->inputs, err) &&
                (!request->graph || graph_output_check(request->graph, err));
    request->format = (enum format)format;
    request->order.pairs = (size_t)pairs;
    request->order.together = arguments_has(arguments, "together");
    diff->top = (size_t)top;
    return good;
}

/* The context is the pair that was last shown. */
static bool show_progress(void *context, struct series_progress progress)
{
    size_t *shown = context;
    if (progress.pair != *shown) {
        *shown = progress.pair;
        char *label = progress.pair > 0 ? string_format("pair %zu", progress.pair)
                                        : string_copy("warming up");
        terminal_progress(progress.fraction, label);
        free(label);
    }
    return !interruption_has_come();
}

static bool run_pairs(struct series_order order, struct pair_series *series, struct error *err)
{
    const char *manner = order.together ? "together on one CPU" : "in turn";
    if (order.pairs > 0) {
        terminal_say("Running the commands %s, once to warm up and %s more time%s", manner,
                     grouped(order.pairs).digits, order.pairs == 1 ? "" : "s");
    } else {
        terminal_say("Running the commands %s, for about %d s and at least %d pairs", manner,
                     SERIES_SECONDS, FEWEST_PAIRS);
    }
    size_t shown = SIZE_MAX;
    order.carry_on = show_progress;
    order.context = &shown;
    interruption_catch();
    bool finished = pair_series_run(&order, series, err);
    terminal_erase_progress();
    if (series->trouble.error.cause[0]) {
        terminal_warn(&series->trouble.error);
    }
    return finished;
}

static bool present(const struct request *request, struct verdict *verdict, struct error *err)
{
    if (!verdict_reach(verdict, err)) {
        return false;
    }
    verdict_write(verdict, &(struct printout){.format = request->format,
                                              .stream = stdout,
                                              .colour = terminal_has_colour(stdout),
                                              .say = terminal_say});
    if (request->graph && !verdict->diff.comparison) {
        *err = verdict->no_functions;
        return error_prefix(err, "cannot draw %s", request->graph);
    }
    return !request->graph || graph_output_draw(&verdict->diff, request->graph, err);
}

static int apply_gate(const struct verdict *verdict, double limit)
{
    static const struct error one_pair = {"one pair cannot tell a change in CPU time from noise",
                                          "Leave out --repeats, or give it more."};
    if (!isfinite(limit)) {
        return EXIT_DONE;
    }
    if (isnan(verdict->cpu.interval.low)) {
        return time_gate_cannot_tell(&one_pair);
    }
    if (verdict->diff.inputs.queries.count == 0) {
        return time_gate_on_whole(&verdict->cpu, limit);
    }
    return verdict->diff.comparison ? time_gate_on_names(verdict->diff.comparison, limit)
                                    : time_gate_cannot_tell(&verdict->no_functions);
}

static int compare(const struct request *request, struct verdict *verdict)
{
    struct error err;
    if (run_pairs(request->order, verdict->series, &err)) {
        return present(request, verdict, &err) ? apply_gate(verdict, request->limit)
                                               : terminal_fail(&err);
    }
    /* The pairs that were finished are worth showing, but no gate may pass on them. */
    struct error unshown;
    if (interruption_has_come() && verdict->series->pairs.count > 1 &&
        !present(request, verdict, &unshown)) {
        terminal_warn(&unshown);
    }
    return terminal_fail(&err);
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct request request = {0};
    struct pair_series series = {0};
    struct verdict verdict = {.order = &request.order, .series = &series};
    int status = parse_request(arguments, &request, &verdict.diff, &err)
                     ? compare(&request, &verdict)
                     : terminal_fail(&err);
    verdict_release(&verdict);
    pair_series_release(&series);
    return status;
}

static const struct flag flags[] = {
    {"repeats", 0, "N", "pairs of runs, after one to warm up (what fits in 20 s, from 6 to 100)"},
    {"together", 0, NULL, "run each pair at the same time on one CPU; gives no wall time"},
    {"fail-slower", 0, "PERCENT",
     "exit with 1 if CPU time grew significantly, by more than this; with 2 if it cannot tell"},
    {"output", 'o', "FILE.svg", "also draw a differential flame graph"},
    {"symbol", 0, "NAME", "show, and gate on, only this function or @group; may be repeated"},
    {"match", 0, "REGEX", "the same for all the functions that match, as one row"},
    {"top", 0, "N", "the most functions to show (15, but all in CSV and JSON); 0 shows all"},
    {"format", 0, FORMAT_CHOICES, "how to write the result (text)"},
    {0},
};

const struct verb compare_verb = {
    .name = "compare",
    .usage = "[--repeats N] [--together] [--fail-slower PERCENT] 'BEFORE' 'AFTER'",
    .summary = "Run two commands, and tell which is faster, by how much, and in which functions.",
    .details =
        "Each command is run by /bin/sh, with no input, and its output is shown only if it fails.\n"
        "CPU time is the kernel's account of the command and all its descendants.\n"
        "\n"
        "--together gives both commands the same noise, so it sees far smaller changes in "
        "programs\n"
        "that only compute. It is wrong for commands that share a file, a port or a lock, that "
        "run\n"
        "threads in parallel or wait for a deadline, or whose speed depends on the CPU's caches.\n"
        "\n"
        "  profile compare './old input.txt' './new input.txt' -o diff.svg\n"
        "  profile compare --together --fail-slower 1 'main/bench' 'branch/bench'\n",
    .flags = flags,
    .run = run,
};
