#include "analyzer/doctor/doctor.h"
#include "analyzer/doctor/output.h"
#include "cli/arguments.h"
#include "cli/inputs.h"
#include "cli/pid_list.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "collector/doctor/inspect.h"
#include "model/host_facts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALLS_TOTALLED 5e6

struct visit {
    const char *input;
    struct id_list pids;
    const char *root;
    bool clock;
    int format;

    struct profile *profile;
    struct profile *inspection;
    struct clock_timings timings;
    struct check_list checks;
};

static bool take_operands(struct visit *visit, const struct arguments *arguments, struct error *err)
{
    bool follows_pid = false;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        const char *value = argument->value;
        bool is_operand = argument_is(argument, NULL);
        follows_pid =
            argument_is(argument, "pid") ||
            (follows_pid && is_operand && !value[strspn(value, "0123456789" PID_SEPARATORS)]);
        if (follows_pid && !pid_list_add(&visit->pids, value, err)) {
            return false;
        }
        if (is_operand && !follows_pid) {
            if (visit->input) {
                error_set(err, "doctor takes one profile, and %s is a second", value);
                return error_remedy(err, "Run it for each, or compare them with profile diff.");
            }
            visit->input = value;
        }
    }
    if (arguments_has(arguments, "pid") && visit->pids.ids.count == 0) {
        error_set(err, "--pid was given no pid");
        return error_remedy(err, "If you used pgrep, it found no such process.");
    }
    return true;
}

/* A profile may come from any machine, so with one the host is looked at only on request. */
static unsigned choose_subjects(const struct visit *visit)
{
    unsigned subjects = visit->pids.ids.count > 0 ? SUBJECT_PROCESS : 0;
    if (visit->clock) {
        return subjects | SUBJECT_CLOCK;
    }
    return visit->input && !visit->root ? subjects : subjects | SUBJECT_HOST | SUBJECT_CLOCK;
}

static bool examine(struct visit *visit, const struct arguments *arguments, struct error *err)
{
    if (visit->input) {
        visit->profile = inputs_load(arguments, visit->input, err);
        if (!visit->profile) {
            return false;
        }
        doctor_check_profile(&visit->checks, visit->profile,
                             strcmp(visit->input, "-") == 0 ? NULL : visit->input);
    }
    unsigned subjects = choose_subjects(visit);
    if (subjects) {
        struct inspection_request request = {visit->root, visit->pids.ids.items,
                                             visit->pids.ids.count,
                                             .clock_only = !(subjects & SUBJECT_HOST)};
        visit->inspection = inspect_host(&request, &visit->timings, err);
        if (!visit->inspection) {
            return false;
        }
        doctor_check_host(&visit->checks, visit->inspection, subjects);
    }
    return true;
}

static bool has_timings(const struct visit *visit)
{
    return visit->clock && !visit->root;
}

static void print_timings(const struct clock_timings *timings, enum format format)
{
    bool plain = format == FORMAT_CSV;
    static const char *const headings[][2] = {
        {"Call", "call"},
        {"Answered in", "answered_in"},
        {"Each", "library_ns"},
        {"As a system call", "system_call_ns"},
        {"5 million", "library_s_for_5_million"},
        {"As system calls", "system_call_s_for_5_million"},
    };
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        table_column(&table, i < 2 ? ALIGN_LEFT : ALIGN_RIGHT, "%s", headings[i][plain]);
    }
    for (int i = 0; i < CLOCK_CALLS; i++) {
        const struct clock_timing *call = &timings->calls[i];
        table_cell(&table, "%s", call->name);
        table_cell(&table, "%s", call->enters_kernel ? "kernel" : "vDSO");
        table_cell(&table, plain ? "%.1f" : "%.0f ns", call->library_ns);
        table_cell(&table, plain ? "%.1f" : "%.0f ns", call->system_call_ns);
        table_cell(&table, plain ? "%.3f" : "%.3f s", call->library_ns * CALLS_TOTALLED / 1e9);
        table_cell(&table, plain ? "%.3f" : "%.3f s", call->system_call_ns * CALLS_TOTALLED / 1e9);
    }
    table_write(&table, format, stdout);
    table_release(&table);
}

static void print_json(const struct visit *visit)
{
    json_t *result = json_pack("{so}", "checks", checks_json(&visit->checks));
    if (visit->profile) {
        json_t *facts = json_object();
        for (size_t i = 0; i < visit->profile->facts.count; i++) {
            const struct fact *fact = &visit->profile->facts.items[i];
            json_t *value = json_of_bytes(fact->value);
            json_object_set_new(facts, fact->key, value); /* skips a key that is not UTF-8 */
        }
        json_object_set_new(result, "facts", facts);
    }
    if (has_timings(visit)) {
        json_t *calls = json_array();
        for (int i = 0; i < CLOCK_CALLS; i++) {
            const struct clock_timing *call = &visit->timings.calls[i];
            json_array_append_new(
                calls, json_pack("{sssbsoso}", "call", call->name, "enters_kernel",
                                 call->enters_kernel, "library_ns", json_of_real(call->library_ns),
                                 "system_call_ns", json_of_real(call->system_call_ns)));
        }
        json_object_set_new(result, "clock", calls);
    }
    json_write(result, stdout);
}

static void print_tables(const struct visit *visit, enum format format)
{
    if (has_timings(visit)) {
        print_timings(&visit->timings, format);
        if (format == FORMAT_CSV) {
            return;
        }
        putchar('\n');
    }
    struct page page = page_for(stdout, format);
    page.colour = terminal_has_colour(stdout);
    checks_write(&visit->checks, page, stdout);
    if (visit->clock && format != FORMAT_CSV) {
        checks_write_caution(&visit->checks, page, stdout);
    }
}

static void say_where_recorded(const struct profile *profile)
{
    const char *kernel = facts_get(&profile->facts, FACT_KERNEL);
    const char *cpu = facts_get(&profile->facts, FACT_CPU_MODEL);
    const char *clock = facts_get(&profile->facts, FACT_CLOCK_SOURCE);
    if (kernel) {
        terminal_say("Recorded on Linux %s%s%s%s%s", kernel, cpu ? ", " : "", cpu ? cpu : "",
                     clock ? ", clock source " : "", clock ? clock : "");
    }
}

static void say_what_is_hidden(const struct visit *visit)
{
    struct text hidden = {0};
    const struct check *blind = NULL;
    for (size_t i = 0; i < visit->checks.checks.count; i++) {
        const struct check *check = &visit->checks.checks.items[i];
        if (*check->with_privilege && !strstr(text_string(&hidden), check->with_privilege)) {
            text_add_format(&hidden, "%s%s", hidden.length > 0 ? "; " : "", check->with_privilege);
        }
        blind = check->status == CHECK_UNKNOWN && *check->remedy ? check : blind;
    }
    fflush(stdout);
    for (size_t i = 0; visit->inspection && i < visit->inspection->notes.count; i++) {
        terminal_say("%s", visit->inspection->notes.items[i]);
    }
    if (hidden.length > 0) {
        terminal_say("\nAs root %s, doctor would also see: %s.",
                     geteuid() == 0 ? "outside any container" : "(sudo)", hidden.bytes);
    }
    if (blind) {
        terminal_say("\n%s\n  %s", blind->remedy, blind->command);
    }
    text_release(&hidden);
}

static int run(const struct arguments *arguments)
{
    struct visit visit = {.root = arguments_string(arguments, "root", NULL),
                          .clock = arguments_has(arguments, "clock")};
    struct error err;
    bool examined = arguments_choice(arguments, "format", &visit.format, &err) &&
                    take_operands(&visit, arguments, &err) && examine(&visit, arguments, &err);
    if (examined) {
        if (visit.profile) {
            summary_print_trust(visit.profile);
            say_where_recorded(visit.profile);
        }
        if (visit.format == FORMAT_JSON) {
            print_json(&visit);
        } else {
            print_tables(&visit, (enum format)visit.format);
        }
        say_what_is_hidden(&visit);
    }
    check_list_release(&visit.checks);
    profile_free(visit.inspection);
    profile_free(visit.profile);
    id_list_release(&visit.pids);
    return examined ? EXIT_DONE : terminal_fail(&err);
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
