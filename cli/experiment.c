#include "harness/experiment.h"
#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/terminal.h"
#include "collector/host/clock.h"
#include "harness/report/dry_run.h"
#include "harness/report/plain.h"
#include "harness/report/tables.h"
#include "harness/results/warnings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct progress {
    const struct experiment *experiment; /* NULL until the runs begin */
    double expected_seconds;             /* of the turns that have been timed */
    uint64_t began_ns;
    uint64_t turn_began_ns;
};

static struct number_text time_text(double seconds)
{
    struct number_text text;
    long whole = lround(seconds);
    if (whole < 60) {
        snprintf(text.digits, sizeof text.digits, "%ld s", whole);
    } else if (whole < 3600) {
        snprintf(text.digits, sizeof text.digits, "%ld min %ld s", whole / 60, whole % 60);
    } else {
        snprintf(text.digits, sizeof text.digits, "%ld h %ld min", whole / 3600, whole / 60 % 60);
    }
    return text;
}

static double seconds_left(const struct progress *progress)
{
    const struct experiment *experiment = progress->experiment;
    const struct turn *turn = experiment_next(experiment);
    double timed = (double)(progress->turn_began_ns - progress->began_ns) / 1e9;
    double slowness = progress->expected_seconds > 0 ? timed / progress->expected_seconds : 1;
    double into_turn = (double)(clock_now_ns() - progress->turn_began_ns) / 1e9;
    return slowness * schedule_seconds(&experiment->schedule, experiment->turns_taken) -
           fmin(into_turn, turn ? slowness * turn->expected_seconds : 0);
}

static const char *turn_name(const struct turn *turn)
{
    return turn->by_windows ? "All steps" : turn->participants.items[0].step->name;
}

static void describe_start(const struct turn *turn, struct text *line)
{
    text_add_format(line, "start %ld, µs of CPU for each request:", turn->round);
    for (size_t i = 0; i < turn->participants.count; i++) {
        const struct participant *participant = &turn->participants.items[i];
        const struct step_result *result = participant->result;
        const struct run_list *list =
            participant->is_reference ? &result->references : &result->measured;
        const struct run *run = &list->runs.items[list->runs.count - 1];
        text_add_format(line, "%s %s", i > 0 ? "," : "",
                        run->problem[0] ? "disqualified"
                                        : figure_text(FIGURE_CPU, run->figures[FIGURE_CPU]).digits);
    }
}

static bool carry_on(void *context, const char *phase)
{
    const struct progress *progress = context;
    if (progress->experiment) {
        double left = seconds_left(progress);
        double spent = (double)(clock_now_ns() - progress->began_ns) / 1e9;
        char *label = string_format("%s left; %s: %s", time_text(left).digits,
                                    turn_name(experiment_next(progress->experiment)), phase);
        terminal_progress(spent / (spent + left), label);
        free(label);
    }
    return !interruption_has_come();
}

static void report_turn(const struct progress *progress, size_t number, const struct turn *turn,
                        const struct run *run)
{
    const struct experiment *experiment = progress->experiment;
    struct text line = {0};
    text_add_format(&line, "[%zu/%zu] %s, ", number, experiment->schedule.turns.count,
                    turn_name(turn));
    const char *trust = turn->participants.items[0].result->trust;
    if (turn->by_windows) {
        describe_start(turn, &line);
    } else if (turn->round == PROFILED_ROUND) {
        text_add_format(&line, "profile: %s", trust ? trust : "none could be recorded");
    } else if (run->problem[0]) {
        text_add_format(&line, "run %ld: disqualified for %s", turn->round, run->problem);
    } else {
        text_add_format(&line, "run %ld: %s requests/s, %s µs of CPU each", turn->round,
                        figure_text(FIGURE_RATE, run->figures[FIGURE_RATE]).digits,
                        figure_text(FIGURE_CPU, run->figures[FIGURE_CPU]).digits);
    }
    if (experiment_next(experiment)) {
        text_add_format(&line, " (%s left)", time_text(seconds_left(progress)).digits);
    }
    terminal_say("%s", text_string(&line));
    text_release(&line);
}

static bool take_turns(struct experiment *experiment, struct error *err)
{
    uint64_t now = clock_now_ns();
    struct progress progress = {experiment, .began_ns = now, .turn_began_ns = now};
    const struct watcher watcher = {carry_on, &progress};
    for (const struct turn *turn; (turn = experiment_next(experiment));) {
        size_t number = experiment->turns_taken + 1;
        struct run run;
        if (interruption_has_come() || !experiment_take_turn(experiment, &watcher, &run, err)) {
            return interruption_has_come() ? error_set(err, "interrupted") : false;
        }
        progress.expected_seconds += turn->expected_seconds;
        progress.turn_began_ns = clock_now_ns();
        report_turn(&progress, number, turn, &run);
    }
    return true;
}

static char *describe(const struct experiment *experiment)
{
    char *conditions = tables_conditions(experiment->results);
    size_t runs = schedule_runs(&experiment->schedule, NULL);
    char *description =
        string_format("%s %zu %s to do, in about %s.", conditions, runs, runs == 1 ? "run" : "runs",
                      time_text(schedule_seconds(&experiment->schedule, 0)).digits);
    free(conditions);
    return description;
}

static void print_results(const struct results *results)
{
    terminal_erase_progress();
    plain_write(results, stdout);
    fflush(stdout);
    struct sentences warnings = warnings_of(results);
    for (size_t i = 0; results->complete && i < warnings.list.count; i++) {
        terminal_say("Warning: %s", warnings.list.items[i]);
    }
    sentences_release(&warnings);
}

static size_t count_steps(const struct results *results, bool only_valid)
{
    size_t count = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        count += only_valid ? step_result_ran(result) : result->measured.runs.count > 0;
    }
    return count;
}

static int run_experiment(struct experiment *experiment, const char *directory)
{
    char *description = describe(experiment);
    terminal_say("%s", description);
    free(description);
    struct error err;
    bool finished = take_turns(experiment, &err);
    const struct results *results = experiment->results;
    bool has_figures = count_steps(results, true) > 0;
    if (finished || has_figures) {
        print_results(results);
    }
    if (!finished) {
        terminal_fail(&err);
        terminal_say(has_figures ? "The finished runs are in %s. Carry on with --resume."
                                 : "No run has finished. What the commands wrote is in %s/logs.",
                     directory);
        return EXIT_ERROR;
    }
    terminal_say("Wrote %s/index.html, report.md and results.json", directory);
    if (!has_figures && count_steps(results, false) > 0) {
        error_set(&err, "every run was disqualified");
        error_remedy(&err, "Check the plan's url. What the commands wrote is in %s/logs.",
                     directory);
        return terminal_fail(&err);
    }
    return EXIT_DONE;
}

static int run_dry(const struct experiment *experiment, const char *directory)
{
    char *description = describe(experiment);
    table_write_line(description, FORMAT_TEXT, stdout);
    free(description);
    struct error err;
    if (!dry_run_write(experiment->ladder, experiment->results, &experiment->schedule, directory,
                       stdout, &err)) {
        return terminal_fail(&err);
    }
    fflush(stdout);
    if (experiment->untried.cause[0]) {
        terminal_warn(&experiment->untried);
        terminal_say("So the knobs and sysctls were not tried on this kernel.");
    }
    return EXIT_DONE;
}

static void tell(const char *lines)
{
    for (; *lines; lines += strspn(lines, "\n")) {
        int length = (int)strcspn(lines, "\n");
        terminal_say("%.*s", length, lines);
        lines += length;
    }
}

static bool parse_request(const struct arguments *arguments, struct experiment_request *request,
                          struct error *err)
{
    *request =
        (struct experiment_request){.directory = arguments_string(arguments, "output", NULL),
                                    .resume = arguments_has(arguments, "resume"),
                                    .dry = arguments_has(arguments, "dry-run"),
                                    .apply_to_host = arguments_has(arguments, "apply-to-host"),
                                    .tell = tell};
    size_t plans = 0;
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (argument_is(&arguments->given.items[i], NULL)) {
            request->plan = arguments->given.items[i].value;
            plans++;
        }
    }
    if (plans == 1 && (request->directory || (request->dry && !request->resume))) {
        return true;
    }
    error_set(err, plans == 1 ? "experiment needs a directory for its results"
                              : "experiment needs one plan");
    return error_remedy(err, "Give them as in: profile experiment ladder.ini -o results");
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct experiment_request request;
    if (!parse_request(arguments, &request, &err)) {
        return terminal_fail(&err);
    }
    struct progress before_runs = {0};
    struct experiment *experiment =
        experiment_open(&request, &(struct watcher){carry_on, &before_runs}, &err);
    if (!experiment) {
        return terminal_fail(&err);
    }
    interruption_catch();
    int status = request.dry ? run_dry(experiment, request.directory)
                             : run_experiment(experiment, request.directory);
    experiment_free(experiment);
    return status;
}

static const struct flag flags[] = {
    {"output", 'o', "DIR", "where the results, the report and the graphs go"},
    {"dry-run", 0, NULL, "check the plan, and print what would be done"},
    {"resume", 0, NULL, "keep the runs that DIR has, and add those that it lacks"},
    {"apply-to-host", 0, NULL,
     "with network = host, change the plan's device and sysctls for each run, and restore them"},
    {0},
};

const struct verb experiment_verb = {
    .name = "experiment",
    .usage = "PLAN -o DIR [--dry-run] [--resume] [--apply-to-host]",
    .summary = "Run a tuning ladder: apply each step, load the server, profile it and compare",
    .details =
        "A plan is an INI file, in which each step adds to those before it:\n"
        "\n"
        "  [experiment]\n"
        "  symbols = nf_hook_slow, @interrupts\n"
        "  [step Start]\n"
        "  netfilter = docker\n"
        "  [step No netfilter]\n"
        "  netfilter = off\n"
        "\n"
        "Keys of [experiment]: title, method, duration, warmup, repeats, symbols, network,\n"
        "  address, device, server_cpus, load_cpus, profile, frequency, timeout.\n"
        "Keys of any section: server, server_args, load, load_requests, url, port, rate,\n"
        "  connections, threads, headers, setup, teardown, ready, stop, pid_command, cgroup,\n"
        "  sysctl.NAME.\n"
        "Knobs: io, concurrency, workers, build, seccomp, netfilter, pin, steer, xps, gro,\n"
        "  busy_poll, packet_socket, qdisc, congestion_control; with --apply-to-host,\n"
        "  irq_affinity and moderation; and, to be done by hand, mitigations and audit.\n"
        "In commands, {address}, {port}, {url}, {duration} and {step_dir} are filled in.\n"
        "\n"
        "method = windows runs the steps' servers at once and loads them in turn, a few\n"
        "milliseconds each, which sees small changes on a noisy machine. It is the default\n"
        "unless the plan has commands of its own. method = runs loads one server at a time.\n"
        "\n"
        "Examples:\n"
        "  sudo profile experiment ladder.ini -o results\n"
        "  profile experiment ladder.ini --dry-run\n",
    .flags = flags,
    .run = run,
};
