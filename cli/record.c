/* The default verb: records a target, shows progress, and saves one profile or a series. */
#include "analyzer/save.h"
#include "cli/interruption.h"
#include "cli/record_request.h"
#include "cli/record_series.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "collector/elf/debuginfod.h"
#include "collector/host/clock.h"
#include "collector/perf/target_name.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const uint64_t REDRAW_NS = 200 * MILLISECOND_NS;

static void announce(const struct recorder *recorder, const struct record_request *request)
{
    for (size_t i = 0; recorder_warning(recorder, i); i++) {
        terminal_warn(recorder_warning(recorder, i));
    }
    const struct origin *origin = recorder_origin(recorder);
    const struct event *event = recorder_event(recorder);
    struct text line = {0};
    if (event_is_wait(event)) {
        text_add_format(&line, "Recording the %s of %s",
                        event_is_wall(event) ? "wall time" : "waits", origin->title);
    } else {
        text_add_format(&line, "Sampling %s with ", origin->title);
        recorder_describe_events(recorder, &line);
    }
    if (request->duration_ns != UINT64_MAX) {
        text_add_format(&line, " for %.10g s", (double)request->duration_ns / 1e9);
    } else {
        text_add_string(&line, request->options.command ? " until it ends" : " until Ctrl-C");
    }
    terminal_say("%s", text_string(&line));
    text_release(&line);
}

static void show_progress(const struct recorder *recorder, const struct record_request *request)
{
    /* A command writes to the same terminal, and a progress line would garble its output. */
    if (request->options.command || !terminal_has_colour(stderr)) {
        return;
    }
    double elapsed = (double)recorder_elapsed_ns(recorder);
    char *label = string_format("%.0f s, %s samples", elapsed / 1e9,
                                grouped(recorder_samples(recorder)).digits);
    bool ends = request->duration_ns != UINT64_MAX;
    terminal_progress(ends ? elapsed / (double)request->duration_ns : -1, label);
    free(label);
}

static uint64_t earlier(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static void sample(struct recorder *recorder, const struct record_request *request,
                   struct series *series)
{
    uint64_t every = request->every_ns;
    uint64_t next_cut = every ? every : UINT64_MAX;
    /* Each tick drains the rings, which a series without a progress bar can do less often. */
    bool unwatched = every >= 10 * RECORDER_LONGEST_PAUSE_NS && !terminal_has_colour(stderr);
    uint64_t tick = unwatched ? RECORDER_LONGEST_PAUSE_NS : REDRAW_NS;
    bool alive = true;
    for (uint64_t elapsed = 0; alive && !interruption_has_come() && elapsed < request->duration_ns;
         elapsed = recorder_elapsed_ns(recorder)) {
        /* If the previous profile is still being written, the cut waits and this one runs longer.
         */
        if (!series_is_busy(series) && elapsed >= next_cut) {
            series_write(series, recorder);
            next_cut = (elapsed / every + 1) * every;
        }
        show_progress(recorder, request);
        uint64_t until = earlier((elapsed / tick + 1) * tick, request->duration_ns);
        alive = recorder_run(recorder, next_cut > elapsed ? earlier(until, next_cut) : until);
    }
    recorder_stop(recorder);
    terminal_erase_progress();
    if (!alive && !request->options.command) {
        terminal_say("The target exited after %.1f s", (double)recorder_elapsed_ns(recorder) / 1e9);
    }
}

static bool is_standard_output(const char *path)
{
    struct stat named;
    struct stat output;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

static int save_whole(struct recorder *recorder, const struct record_request *request)
{
    struct record_output output = request->output;
    const char *path = output.path;
    struct error err;
    if (debuginfod_is_configured()) {
        terminal_say("Asking the servers of DEBUGINFOD_URLS for missing debug files");
    }
    struct recording *recording = recorder_cut(recorder);
    struct profile *profile = recording_name(recording, &err);
    if (profile) {
        record_push_add(&request->push, recording, profile);
    }
    recording_free(recording);
    if (!profile) {
        return terminal_fail(&err);
    }
    bool saved = record_output_save(output, profile, &err);
    summary_print_trust(profile);
    record_output_print_note(output, profile);
    bool piped = is_standard_output(path);
    summary_print_hottest(profile, saved && !piped ? path : NULL, piped ? stderr : stdout);
    profile_free(profile);
    if (!saved) {
        return terminal_fail(&err);
    }
    terminal_say("Wrote %s", path);
    return EXIT_DONE;
}

static int save_last_of_series(struct recorder *recorder, struct series *series)
{
    series_write(series, recorder);
    series_wait(series);
    if (series->written == 0 && !series->failed) {
        struct error err;
        if (series->was_busy) {
            error_set(&err, "no samples in any interval");
            error_remedy(&err, "The line for each interval says why.");
        } else {
            error_set(&err, "no samples: the target was idle throughout");
            error_remedy(&err, "Put it under load, or see where it waits with --off-cpu.");
        }
        return terminal_fail(&err);
    }
    if (series->failed > 0) {
        terminal_say("profile: %u of %u intervals could not be written", series->failed,
                     series->failed + series->written);
    }
    return series->failed ? EXIT_ERROR : EXIT_DONE;
}

/* The service may not have started yet. The recording's time counts from when it has. */
static bool await_name(struct record_request *request, struct error *err)
{
    const char *name = request->options.name;
    uint64_t began_ns = clock_now_ns();
    target_name_list(name, &request->pids);
    if (request->pids.ids.count == 0) {
        terminal_say("Waiting for a process named %s", name);
    }
    while (request->pids.ids.count == 0) {
        if (interruption_has_come() || clock_now_ns() - began_ns >= request->duration_ns) {
            error_set(err, "no process is named %s", name);
            return error_remedy(err, "For the names: ps -e");
        }
        nanosleep(&(struct timespec){.tv_nsec = (long)REDRAW_NS}, NULL);
        target_name_list(name, &request->pids);
    }
    request->options.pids = request->pids.ids.items;
    request->options.pid_count = request->pids.ids.count;
    return true;
}

static int record(struct record_request *request)
{
    struct error err;
    struct series series = {0};
    if (!(request->every_ns ? series_construct(&series, request, &err)
                            : save_check(request->output.path, &err)) ||
        !record_push_start(&request->push, &err)) {
        return terminal_fail(&err);
    }
    interruption_catch_unless_ignored();
    bool is_there = !request->options.name || await_name(request, &err);
    struct recorder *recorder = is_there ? recorder_start(&request->options, &err) : NULL;
    if (!recorder) {
        return terminal_fail(&err);
    }
    interruption_catch();
    announce(recorder, request);
    sample(recorder, request, &series);
    int status =
        request->every_ns ? save_last_of_series(recorder, &series) : save_whole(recorder, request);
    int command_status = recorder_finish_command(recorder);
    recorder_free(recorder);
    series_destruct(&series);
    status = sender_finish(&request->push.sender) ? status : EXIT_ERROR;
    return command_status != 0 && !interruption_has_come() ? command_status : status;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct record_request request;
    int status =
        record_request_parse(&request, arguments, &err) ? record(&request) : terminal_fail(&err);
    record_request_release(&request);
    return status;
}

static const struct flag flags[] = {
    {"pid", 'p', "PID...", "processes to sample, with the threads and children that they start"},
    {"name", 0, "NAME", "processes whose command is NAME, and those of that name that start later"},
    {"children", 0, NULL, "with --pid, also the descendants that already run"},
    {"cpu", 'C', "LIST", "sample these CPUs whole, or with another target only these"},
    {"all", 'a', NULL, "sample every CPU whole"},
    {"cgroup", 0, "PATH", "sample a cgroup and those below it"},
    {"duration", 'd', "S",
     "seconds to sample: 10 when attaching, the whole run of a command; 0 is until Ctrl-C"},
    {"frequency", 'F', "HZ", "samples a second on each CPU (999)"},
    {"period", 'c', "N", "a sample every N events, in place of -F (1 for tracepoints and probes)"},
    {"event", 'e', "NAME",
     "what to sample (cycles, or cpu-clock without a PMU); may be repeated. Also "
     "SUBSYSTEM:TRACEPOINT, uprobe:FILE:FUNCTION, rHEX and PMU/TERMS/"},
    {"output", 'o', "FILE",
     ".svg, .folded or .pb.gz (profile.svg); an existing file is kept as FILE.old"},
    {"weight", 0, "samples|period", "what a .folded output counts (samples; off-CPU, the time)"},
    {"unwind", 0, "dwarf|fp",
     "how to find user stacks: unwind tables (the default) or frame pointers"},
    {"off-cpu", 0, NULL, "record time spent blocked, in place of time on a CPU"},
    {"wall", 0, NULL, "record time on and off the CPU, in one profile"},
    {"wakers", 0, NULL, "with --wall or --off-cpu, also who ended each long wait"},
    {"native", 0, NULL, "leave out the frames of Python, Java and JavaScript"},
    {"every", 0, "S", "write a numbered profile each S seconds"},
    {"keep", 0, "DURATION", "with --every, delete this recording's older files: 90s, 10m, 24h, 7d"},
    {"push", 0, "URL", "also send each profile to Pyroscope, or to Parca"},
    {"label", 0, "KEY=VALUE", "stored in the profile, and pushed with it; may be repeated"},
    {"stack-size", 0, "BYTES", "stack copied with each sample (what the target needs)"},
    {"no-stitch", 0, NULL, "never continue a large stack from the live process"},
    {0},
};

const struct verb record_verb = {
    .name = "",
    .usage = "--pid PID... | --name NAME | --cpu LIST | --all | --cgroup PATH [OPTION...]\n"
             "[OPTION...] -- COMMAND [ARG...]\n"
             "VERB [OPTION...]",
    .summary = "Sample kernel and user stacks, and draw them as a flame graph",
    .details = "Examples:\n"
               "  sudo profile --pid $(pgrep server) -d 5\n"
               "  profile -o build.svg -- make\n"
               "  sudo profile --all -d 0 --every 60\n"
               "  profile report profile.svg --symbol nf_hook_slow\n",
    .flags = flags,
    .run = run,
};
