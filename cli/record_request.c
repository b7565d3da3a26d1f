#include "cli/record_request.h"

#include "analyzer/save.h"
#include "cli/time_words.h"
#include "collector/perf/copy_size.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static const double LONGEST_SECONDS = 1e9;

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words && words[count]) {
        count++;
    }
    return count;
}

/* The shell splits `$(pgrep server)`, so the words after --pid are pids too. */
static bool read_pids(struct record_request *request, const struct arguments *arguments,
                      struct error *err)
{
    bool after_pid = false;
    for (size_t i = 0; i < arguments->given.count - count_words(arguments->after_dashes); i++) {
        const struct argument *argument = &arguments->given.items[i];
        after_pid = argument->flag ? argument_is(argument, "pid") : after_pid;
        if (after_pid && !pid_list_add(&request->pids, argument->value, err)) {
            return false;
        }
        if (!after_pid && !argument->flag) {
            error_set(err, "unexpected \"%s\"", argument->value);
            return error_remedy(err,
                                "A command follows two dashes: profile [OPTION...] -- %s\n"
                                "A verb comes first: profile VERB [OPTION...]",
                                argument->value);
        }
    }
    if (arguments_has(arguments, "pid") && request->pids.ids.count == 0) {
        error_set(err, "--pid was given no pid");
        return error_remedy(err,
                            "If that was $(pgrep NAME), no process has that name. Is it running?");
    }
    request->options.pids = request->pids.ids.items;
    request->options.pid_count = request->pids.ids.count;
    return true;
}

static bool read_target(struct record_request *request, const struct arguments *arguments,
                        struct error *err)
{
    struct record_options *options = &request->options;
    const char *cpus = arguments_string(arguments, "cpu", NULL);
    if (!read_pids(request, arguments, err) ||
        (cpus && !cpu_list_parse(&request->cpus, cpus, err))) {
        return false;
    }
    options->cpus = &request->cpus;
    options->cgroup = arguments_string(arguments, "cgroup", NULL);
    options->command = count_words(arguments->after_dashes) ? arguments->after_dashes : NULL;
    options->name = arguments_string(arguments, "name", NULL);
    if (options->name && (!*options->name || strchr(options->name, '/'))) {
        error_set(err, "--name cannot be \"%s\"", options->name);
        return error_remedy(err,
                            "Give a command's name without its directory, as `ps -e` shows it.");
    }
    int targets = (options->name != NULL) + (options->pid_count > 0) + (options->cgroup != NULL) +
                  (options->command != NULL) + arguments_has(arguments, "all");
    if (targets > 1) {
        error_set(err, "more than one of --pid, --name, --all, --cgroup and a command");
        return error_remedy(err, "Choose one. To set how long it is sampled, use -d SECONDS.");
    }
    if (targets == 0 && !cpus) {
        error_set(err, "nothing to profile");
        return error_remedy(
            err, "Give --pid PID..., --name NAME, --cpu LIST, --all, --cgroup PATH or -- COMMAND.\n"
                 "For the rest: profile --help");
    }
    options->children = arguments_has(arguments, "children");
    if (options->children && options->pid_count == 0 && !options->name) {
        error_set(err, "--children goes with --pid");
        return error_remedy(err, "Leave it out: every other target includes its children.");
    }
    options->target = options->pid_count || options->name ? TARGET_PIDS
                      : options->cgroup                   ? TARGET_CGROUP
                      : options->command                  ? TARGET_COMMAND
                                                          : TARGET_CPUS;
    return true;
}

static bool read_waits(struct record_options *options, const struct arguments *arguments,
                       struct error *err)
{
    options->off_cpu = arguments_has(arguments, "off-cpu");
    options->wall = arguments_has(arguments, "wall");
    options->wakers = arguments_has(arguments, "wakers");
    const char *counting = options->event_count ? "event" : options->period ? "period" : NULL;
    if (options->wall && options->off_cpu) {
        error_set(err, "--wall includes the time off the CPU");
        return error_remedy(err, "Leave out --off-cpu, or --wall.");
    }
    if (options->off_cpu && (counting || options->frequency)) {
        error_set(err, "--off-cpu records waits, so it has no event or frequency");
        return error_remedy(err, "Leave out --%s.", counting ? counting : "frequency");
    }
    if (options->wall && counting) {
        error_set(err, "--wall adds up times, so it samples by the clock");
        return error_remedy(err, "Leave out --%s. --frequency sets the rate on the CPU.", counting);
    }
    if (options->wakers && !options->wall && !options->off_cpu) {
        error_set(err, "--wakers tells who ended a wait, and no waits are being recorded");
        return error_remedy(err, "Add --wall or --off-cpu.");
    }
    return true;
}

static bool read_sampling(struct record_options *options, const struct arguments *arguments,
                          struct error *err)
{
    long stack_size = 0;
    int frame_pointers = 0;
    if (!arguments_integer(arguments, "stack-size", 64, LARGEST_COPY, &stack_size, err) ||
        !arguments_choice(arguments, "unwind", &frame_pointers, err)) {
        return false;
    }
    options->stack_size = (uint32_t)stack_size;
    options->frame_pointers = frame_pointers;
    options->native = arguments_has(arguments, "native");
    options->no_stitch = arguments_has(arguments, "no-stitch");
    options->spares_switches = true;
    return read_waits(options, arguments, err);
}

static bool read_output(struct record_output *output, const struct arguments *arguments,
                        struct error *err)
{
    static const enum folded_count counts[] = {FOLDED_SAMPLES, FOLDED_WEIGHT, FOLDED_USUAL};
    int choice = COUNT_OF(counts) - 1;
    if (!arguments_choice(arguments, "weight", &choice, err)) {
        return false;
    }
    output->path = arguments_string(arguments, "output", "profile.svg");
    output->count = counts[choice];
    if (output->count != FOLDED_USUAL && save_form_of(output->path) != SAVE_FOLDED) {
        error_set(err, "--weight says what a .folded output counts, and %s is not one",
                  output->path);
        return error_remedy(err, "Leave it out: the other forms keep both samples and periods.");
    }
    return true;
}

static bool read_keep(struct record_request *request, const struct arguments *arguments,
                      struct error *err)
{
    const char *keep = arguments_string(arguments, "keep", NULL);
    if (keep && (!duration_parse(keep, &request->keep_ns) || request->keep_ns == 0)) {
        error_set(err, "--keep cannot be \"%s\"", keep);
        return error_remedy(err, "Give a duration, such as 90s, 10m, 24h or 7d.");
    }
    if (keep && request->every_ns == 0) {
        error_set(err, "--keep deletes the older files of a series, and this is one profile");
        return error_remedy(err, "Add --every SECONDS, or leave it out.");
    }
    return true;
}

bool record_request_parse(struct record_request *request, const struct arguments *arguments,
                          struct error *err)
{
    *request = (struct record_request){0};
    if (!read_target(request, arguments, err) || !read_output(&request->output, arguments, err) ||
        !event_flags_read(&request->options, &request->events, arguments, err) ||
        !read_sampling(&request->options, arguments, err)) {
        return false;
    }
    double duration = request->options.target == TARGET_COMMAND ? 0 : 10;
    double every = 0;
    if (!arguments_real(arguments, "duration", 0, LONGEST_SECONDS, &duration, err) ||
        !arguments_real(arguments, "every", 0.1, LONGEST_SECONDS, &every, err)) {
        return false;
    }
    request->duration_ns = duration > 0 ? (uint64_t)(duration * 1e9) : UINT64_MAX;
    request->every_ns = (uint64_t)(every * 1e9);
    if (request->every_ns) {
        request->output_copy = string_copy(request->output.path);
        request->options.series_directory = dirname(request->output_copy);
    }
    return read_keep(request, arguments, err) &&
           record_push_parse(&request->push, &request->options, arguments, err);
}

void record_request_release(struct record_request *request)
{
    record_push_release(&request->push);
    id_list_release(&request->pids);
    cpu_list_release(&request->cpus);
    event_names_release(&request->events);
    free(request->output_copy);
}
