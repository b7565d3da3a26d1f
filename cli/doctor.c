/* `profile doctor`: its flags, and what it says on standard error. */
#include "analyzer/doctor/doctor.h"
#include "analyzer/doctor/output.h"
#include "cli/arguments.h"
#include "cli/inputs.h"
#include "cli/pid_list.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "collector/doctor/inspect.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct doctor_run {
    const char *input;
    struct id_list pids;
    const char *root;
    bool clock;
    int format;

    struct profile *profile;
    struct inspection_result inspection;
    struct check_list checks;
};

static bool take_operands(struct doctor_run *doctor, const struct arguments *arguments,
                          struct error *err)
{
    bool follows_pid = false;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        const char *value = argument->value;
        bool is_operand = argument_is(argument, NULL);
        follows_pid =
            argument_is(argument, "pid") ||
            (follows_pid && is_operand && !value[strspn(value, "0123456789" PID_SEPARATORS)]);
        if (follows_pid && !pid_list_add(&doctor->pids, value, err)) {
            return false;
        }
        if (is_operand && !follows_pid) {
            if (doctor->input) {
                error_set(err, "doctor takes one profile, and %s is a second", value);
                return error_remedy(err, "Run it for each, or compare them with profile diff.");
            }
            doctor->input = value;
        }
    }
    if (arguments_has(arguments, "pid") && doctor->pids.ids.count == 0) {
        error_set(err, "--pid was given no pid");
        return error_remedy(err, "If you used pgrep, it found no such process.");
    }
    return true;
}

/* A profile may come from any machine, so with one the host is looked at only on request. */
static unsigned choose_subjects(const struct doctor_run *doctor)
{
    unsigned subjects = doctor->pids.ids.count > 0 ? SUBJECT_PROCESS : 0;
    if (doctor->clock) {
        return subjects | SUBJECT_CLOCK;
    }
    return doctor->input && !doctor->root ? subjects : subjects | SUBJECT_HOST | SUBJECT_CLOCK;
}

static bool run_checks(struct doctor_run *doctor, const struct arguments *arguments,
                       struct error *err)
{
    if (doctor->input) {
        doctor->profile = inputs_load(arguments, doctor->input, err);
        if (!doctor->profile) {
            return false;
        }
        doctor_check_profile(&doctor->checks, doctor->profile,
                             strcmp(doctor->input, "-") == 0 ? NULL : doctor->input);
    }
    unsigned subjects = choose_subjects(doctor);
    if (subjects) {
        struct inspection_request request = {doctor->root, doctor->pids.ids.items,
                                             doctor->pids.ids.count,
                                             .clock_only = !(subjects & SUBJECT_HOST)};
        if (!inspect_host(&doctor->inspection, &request, err)) {
            return false;
        }
        doctor_check_host(&doctor->checks, &doctor->inspection.facts, subjects);
    }
    return true;
}

static void print_report(const struct doctor_run *doctor)
{
    struct doctor_report report = {
        .checks = &doctor->checks,
        .recorded_facts = doctor->profile ? &doctor->profile->facts : NULL,
        .timings = doctor->clock && !doctor->root ? &doctor->inspection.timings : NULL,
        .with_tsc_caution = doctor->clock,
    };
    struct page page = page_for(stdout, (enum format)doctor->format);
    page.colour = terminal_has_colour(stdout);
    doctor_report_write(&report, page, stdout);
    fflush(stdout);
}

static void say_where_recorded(const struct profile *profile)
{
    struct text host = {0};
    if (doctor_describe_host(&profile->facts, &host)) {
        terminal_say("Recorded on %s", host.bytes);
    }
    text_release(&host);
}

static void say_what_was_not_seen(const struct doctor_run *doctor)
{
    if (doctor->inspection.warning) {
        terminal_say("%s", doctor->inspection.warning);
    }
    struct text needs_root = {0};
    if (check_list_needs_root(&doctor->checks, &needs_root)) {
        terminal_say("\nAs root %s, doctor would also see: %s.",
                     geteuid() == 0 ? "outside any container" : "(sudo)", needs_root.bytes);
    }
    text_release(&needs_root);
    const struct check *unknown = check_list_unknown_with_remedy(&doctor->checks);
    if (unknown) {
        terminal_say("\n%s\n  %s", unknown->remedy, unknown->command);
    }
}

static int run(const struct arguments *arguments)
{
    struct doctor_run doctor = {.root = arguments_string(arguments, "root", NULL),
                                .clock = arguments_has(arguments, "clock")};
    struct error err;
    bool checked = arguments_choice(arguments, "format", &doctor.format, &err) &&
                   take_operands(&doctor, arguments, &err) && run_checks(&doctor, arguments, &err);
    if (checked) {
        if (doctor.profile) {
            summary_print_trust(doctor.profile);
            say_where_recorded(doctor.profile);
        }
        print_report(&doctor);
        say_what_was_not_seen(&doctor);
    }
    check_list_release(&doctor.checks);
    inspection_result_release(&doctor.inspection);
    profile_free(doctor.profile);
    id_list_release(&doctor.pids);
    return checked ? EXIT_DONE : terminal_fail(&err);
}

static const struct flag flags[] = {
    {"pid", 0, "PID...",
     "also check these processes, and their network namespace in place of ours"},
    {"root", 0, "DIR", "check a saved copy of /proc, /sys and /boot in place of this machine"},
    {"clock", 0, NULL, "time the clock calls, through the vDSO and as system calls"},
    {"format", 0, FORMAT_CHOICES, "how to print the checks (text)"},
    {0},
};

const struct verb doctor_verb = {
    .name = "doctor",
    .usage = "[INPUT] [--pid PID...] [--root DIR] [--clock]",
    .summary = "Name the hidden costs of this host or of a profile, and what to do about each.",
    .details = "It only reads, and works without privilege. Each check is ok, warn or unknown; a\n"
               "warning comes with its cost, a remedy and the remedy's risk.\n"
               "\n"
               "Examples:\n"
               "  sudo profile doctor --pid $(pgrep server)\n"
               "  profile doctor profile.svg\n"
               "  profile doctor --clock\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};
