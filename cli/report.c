/* `profile report`: its flags. */
#include "analyzer/report/output.h"
#include "analyzer/waits/output.h"
#include "cli/inputs.h"
#include "cli/separate_inputs.h"
#include "cli/terminal.h"

#include <limits.h>

static const char *const VIEW_FLAGS[] = {
    [VIEW_CALLERS] = "callers",
    [VIEW_CALLEES] = "callees",
    [VIEW_LINES] = "lines",
    [VIEW_SOFTIRQ] = "softirq",
};

static bool refuse_pair(const char *one, const char *other, struct error *err)
{
    error_set(err, "--%s and --%s ask for different tables", one, other);
    return error_remedy(err, "Run one report for each. To look at a part of the profile, add "
                             "--focus REGEX.");
}

/* Only --symbol, --match and --by go together. */
static bool check_one_table(const struct arguments *arguments, struct error *err)
{
    static const char *const together[] = {"symbol", "match", "by"};
    const struct argument *lone = NULL;
    const struct argument *other = NULL;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        for (enum report_view view = VIEW_CALLERS; view < COUNT_OF(VIEW_FLAGS); view++) {
            if (argument_is(argument, VIEW_FLAGS[view])) {
                other = lone ? lone : other;
                lone = argument;
            }
        }
        for (size_t j = 0; j < COUNT_OF(together); j++) {
            other = argument_is(argument, together[j]) ? argument : other;
        }
    }
    return !lone || !other || refuse_pair(other->flag->name, lone->flag->name, err);
}

static bool parse_request(const struct arguments *arguments, struct report_request *request,
                          int *format, struct input_set *inputs, struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, NULL)) {
            ARRAY_PUSH(inputs->files, argument->value);
        }
    }
    if (inputs->files.count == 0) {
        ARRAY_PUSH(inputs->files, "-");
    }
    for (enum report_view view = VIEW_CALLERS; view < COUNT_OF(VIEW_FLAGS); view++) {
        if (arguments_has(arguments, VIEW_FLAGS[view])) {
            request->view = view;
            request->subject = arguments_string(arguments, VIEW_FLAGS[view], NULL);
        }
    }
    request->one_event = arguments_has(arguments, "event");
    return check_one_table(arguments, err) && arguments_choice(arguments, "format", format, err) &&
           arguments_choice(arguments, "by", &request->part, err) &&
           arguments_choice(arguments, "sort", &request->order, err) &&
           arguments_integer(arguments, "top", 0, INT_MAX, &request->top, err);
}

/* Several inputs are one recording's profiles, so their waits make one list. */
static bool report_waits(const struct arguments *arguments, long top, struct input_set *inputs,
                         const struct printout *out, struct error *err)
{
    static const char *const others[] = {"symbol",  "match",   "by",    "sort",
                                         "callers", "callees", "lines", "softirq"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (arguments_has(arguments, others[i])) {
            return refuse_pair(others[i], "waits", err);
        }
    }
    struct profile *profile = inputs_load_merged(arguments, err);
    if (!profile) {
        return false;
    }
    ARRAY_PUSH(inputs->profiles, profile);
    input_set_label_files(inputs);
    return waits_write(inputs, top == REPORT_DEFAULT ? USUAL_WAITS : (size_t)top, out, err);
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct report_request request = {
        .part = REPORT_DEFAULT, .order = REPORT_DEFAULT, .top = REPORT_DEFAULT};
    struct input_set inputs = {0};
    int format = FORMAT_TEXT;
    bool good = parse_request(arguments, &request, &format, &inputs, &err);
    struct printout out = {(enum format)format, stdout, terminal_has_colour(stdout), terminal_say};
    if (good && arguments_has(arguments, "waits")) {
        good = report_waits(arguments, request.top, &inputs, &out, &err);
    } else if (good) {
        good = separate_inputs_load(&inputs, arguments, &err) &&
               report_write(&request, &inputs, &out, &err);
    }
    input_set_release(&inputs);
    return good ? EXIT_DONE : terminal_fail(&err);
}

static const struct flag flags[] = {
    {"symbol", 0, "NAME", "a row for this function, with its clones and aliases, or for a @group"},
    {"match", 0, "REGEX", "a row for all the functions that match"},
    {"top", 0, "N", "show the N hottest (20); 0 shows all"},
    {"sort", 0, "self|total", "which share makes a function hot (self)"},
    {"by", 0, "thread|cpu|module", "divide the profile, or each --symbol and --match"},
    {"callers", 0, "NAME", "show every function that leads to this one"},
    {"callees", 0, "NAME", "show every function that this one leads to"},
    {"lines", 0, "NAME", "show this function's hot source lines"},
    {"softirq", 0, NULL, "show softirq time for each CPU and vector, beside /proc/stat"},
    {"waits", 0, NULL, "list the longest waits, and who ended each; --top 0 adds idling"},
    {"label", 0, "TEXT", "a column's heading in place of its file; one for each input, in order"},
    {"format", 0, FORMAT_CHOICES, "how to write the table (text)"},
    {0},
};

const struct verb report_verb = {
    .name = "report",
    .usage = "[INPUT...] [--symbol NAME]... [--match REGEX]... [--top N] [--by PART]\n"
             "[INPUT...] --callers NAME | --callees NAME | --lines NAME | --softirq\n"
             "[INPUT...] --waits [--top N]",
    .summary = "Show where the time went, with a column for each input and event.",
    .details =
        "Total is the share of the samples that hold a function, and self the share that end in\n"
        "it. Groups: @softirq, @interrupts, @netfilter, @syscalls, @mitigations, @kernel, @user\n"
        "and more; --symbol @ lists them.\n"
        "\n"
        "  profile report profile.svg\n"
        "  profile report before.svg after.svg --symbol ret_from_intr --symbol @netfilter \\\n"
        "      --format markdown\n"
        "  profile report before.svg after.svg --callers ena_io_poll\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};
