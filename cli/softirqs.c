/* `profile softirqs`: its flags, and the progress of the trace. */
#include "analyzer/softirq/trace_output.h"
#include "cli/arguments.h"
#include "cli/interruption.h"
#include "cli/terminal.h"
#include "collector/host/clock.h"
#include "collector/perf/softirq_trace.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_SECONDS = 10,
    LONGEST_SECONDS = 365 * 24 * 3600,
    REDRAW_MILLISECONDS = 100,
};

static struct softirq_times trace_for(struct softirq_trace *trace, double seconds)
{
    uint64_t start_ns = clock_now_ns();
    for (double elapsed = 0; !interruption_has_come() && (seconds == 0 || elapsed < seconds);
         elapsed = (double)(clock_now_ns() - start_ns) / 1e9) {
        double left_ms = seconds > 0 ? ceil((seconds - elapsed) * 1000) : INFINITY;
        terminal_progress(seconds > 0 ? elapsed / seconds : -1, "Ctrl-C ends it early");
        softirq_trace_wait(trace, (int)fmin(left_ms, REDRAW_MILLISECONDS));
    }
    terminal_erase_progress();
    return softirq_trace_finish(trace);
}

static void print_times(const struct softirq_times *times, enum format format)
{
    char *trust = softirq_times_trust(times);
    terminal_say("%s", trust);
    free(trust);
    softirq_times_write(times, format, stdout);
}

static void announce(const struct cpu_list *cpus, double seconds)
{
    struct text line = {0};
    text_add_string(&line, cpus->cpus.count == 0 ? "every CPU" : "CPU ");
    cpu_list_format(cpus, &line);
    text_add_format(&line, seconds > 0 ? " for %g s" : " until Ctrl-C", seconds);
    terminal_say("Tracing softirqs on %s", text_string(&line));
    text_release(&line);
}

static bool refuse_operands(const struct arguments *arguments, struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (argument_is(&arguments->given.items[i], NULL)) {
            const char *operand = arguments->given.items[i].value;
            error_set(err, "softirqs traces this machine, and does not take \"%s\"", operand);
            return error_remedy(err, "For a profile's softirqs: profile report FILE --softirq");
        }
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct cpu_list cpus = {0};
    const char *list = arguments_string(arguments, "cpu", NULL);
    double seconds = DEFAULT_SECONDS;
    int format = FORMAT_TEXT;
    struct softirq_trace *trace = NULL;
    if (refuse_operands(arguments, &err) && (!list || cpu_list_parse(&cpus, list, &err)) &&
        arguments_real(arguments, "duration", 0, LONGEST_SECONDS, &seconds, &err) &&
        arguments_choice(arguments, "format", &format, &err)) {
        interruption_catch();
        trace = softirq_trace_start(&cpus, &err);
    }
    if (!trace) {
        cpu_list_release(&cpus);
        return terminal_fail(&err);
    }
    announce(&cpus, seconds);
    struct softirq_times times = trace_for(trace, seconds);
    print_times(&times, (enum format)format);
    free(times.cpus.items);
    cpu_list_release(&cpus);
    return EXIT_DONE;
}

static const struct flag flags[] = {
    {"cpu", 0, "LIST", "the CPUs to trace, such as 0-3,8 (all)"},
    {"duration", 'd', "S", "seconds to trace; 0 is until Ctrl-C (10)"},
    {"format", 0, FORMAT_CHOICES, "how to print the tables (text)"},
    {0},
};

const struct verb softirqs_verb = {
    .name = "softirqs",
    .usage = "[--cpu LIST] [-d S]",
    .summary = "Count and time every softirq, for each CPU and vector.",
    .details = "It needs root. tracefs need not be mounted, and no mount is left behind.\n"
               "\n"
               "Example:\n"
               "  sudo profile softirqs --cpu 0 -d 5\n",
    .flags = flags,
    .run = run,
};
