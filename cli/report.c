#include "analyzer/output/json.h"
#include "analyzer/report/json.h"
#include "analyzer/report/table.h"
#include "analyzer/softirq/output.h"
#include "cli/columns.h"
#include "cli/inputs.h"
#include "cli/report_remarks.h"
#include "cli/terminal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_TOP = 20,
    MOST_RELATIVES = 40,
    NOT_GIVEN = -1,
};

/* A table about one function. */
struct view {
    const char *flag;
    const char *heading;
    bool (*add_rows)(struct report *report, const char *name, struct error *err);
    bool has_self;
    bool has_direct;
};

static const struct view views[] = {
    {"callers", "Caller", report_add_callers, .has_direct = true},
    {"callees", "Callee", report_add_callees, .has_self = true, .has_direct = true},
    {"lines", "Line", report_add_lines, .has_self = true},
};

struct request {
    int format;
    int part;
    int order;
    long top;
    const struct view *view; /* or NULL */
    const char *subject;
    bool softirq;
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
    static const char *const alone[] = {"callers", "callees", "lines", "softirq"};
    static const char *const together[] = {"symbol", "match", "by"};
    const struct argument *lone = NULL;
    const struct argument *other = NULL;
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        for (size_t j = 0; j < COUNT_OF(alone); j++) {
            if (argument_is(argument, alone[j])) {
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

static bool parse_request(const struct arguments *arguments, struct request *request,
                          struct columns *columns, struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, NULL)) {
            ARRAY_PUSH(columns->files, argument->value);
        }
    }
    if (columns->files.count == 0) {
        ARRAY_PUSH(columns->files, "-");
    }
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (arguments_has(arguments, views[i].flag)) {
            request->view = &views[i];
            request->subject = arguments_string(arguments, views[i].flag, "");
        }
    }
    request->softirq = arguments_has(arguments, "softirq");
    return check_one_table(arguments, err) &&
           arguments_choice(arguments, "format", &request->format, err) &&
           arguments_choice(arguments, "by", &request->part, err) &&
           arguments_choice(arguments, "sort", &request->order, err) &&
           arguments_integer(arguments, "top", 0, INT_MAX, &request->top, err);
}

static size_t top_or(const struct request *request, size_t usual)
{
    return request->top == NOT_GIVEN ? usual : (size_t)request->top;
}

static enum report_order order_of(const struct request *request, const struct profile *profile)
{
    if (request->order != NOT_GIVEN) {
        return (enum report_order)request->order;
    }
    enum report_order usual = report_usual_order(profile);
    return usual == ORDER_OVERVIEW && request->top != NOT_GIVEN ? ORDER_SELF : usual;
}

static bool add_parts(const struct request *request, const struct columns *columns,
                      struct report *report, struct report_layout *layout, struct error *err)
{
    static const char *const headings[] = {
        [PART_THREAD] = "Thread", [PART_CPU] = "CPU", [PART_MODULE] = "Module"};
    enum report_part part = (enum report_part)request->part;
    report->top = top_or(request, 0);
    if (columns->queries.count == 0) {
        layout->row_heading = headings[part];
        layout->has_self = part == PART_MODULE;
        return report_add_parts(report, part, NULL, err);
    }
    layout->part_heading = layout->within = headings[part];
    for (size_t i = 0; i < columns->queries.count; i++) {
        if (!report_add_parts(report, part, &columns->queries.items[i], err)) {
            return false;
        }
    }
    return true;
}

static bool add_rows(const struct request *request, const struct columns *columns,
                     struct report *report, struct report_layout *layout, struct error *err)
{
    const struct view *view = request->view;
    if (view) {
        layout->row_heading = view->heading;
        layout->within = request->subject;
        layout->has_self = view->has_self;
        layout->has_direct = view->has_direct;
        report->top = top_or(request, view->has_direct ? MOST_RELATIVES : USUAL_TOP);
        report->drops_slight = request->top == NOT_GIVEN;
        return view->add_rows(report, request->subject, err);
    }
    if (request->part != NOT_GIVEN) {
        return add_parts(request, columns, report, layout, err);
    }
    for (size_t i = 0; i < columns->queries.count; i++) {
        if (!report_add_query(report, columns->queries.items[i], err)) {
            return false;
        }
    }
    if (columns->queries.count == 0 || request->top != NOT_GIVEN) {
        report->top = top_or(request, USUAL_TOP);
        report_add_hottest(report, order_of(request, report->profiles[0]));
    }
    if (columns->queries.count == 0) {
        report_add_study(report);
    }
    return true;
}

static void print_report(const struct report *report, const struct report_layout *layout,
                         const struct request *request, const struct columns *columns)
{
    enum format format = (enum format)request->format;
    if (format == FORMAT_JSON) {
        json_t *object = report_json(report, columns->files.items);
        for (size_t i = 0; request->softirq && i < report->profile_count; i++) {
            json_object_set_new(json_array_get(json_object_get(object, "profiles"), i), "softirq",
                                softirq_report_json(report->profiles[i]));
        }
        json_write(object, stdout);
    } else {
        report_write_table(report, layout, format, stdout);
    }
    struct remarks remarks = {report,
                              columns,
                              format,
                              request->subject,
                              request->view ? request->view->flag : NULL,
                              .tells_left_out = request->view && request->top == NOT_GIVEN};
    report_remarks_print(&remarks);
}

static void print_softirqs(const struct columns *columns, enum format format)
{
    columns_print_trust(columns);
    softirq_report_write(columns->profiles.items, columns->labels.items, columns->profiles.count,
                         format, stdout);
    fputs(format == FORMAT_MARKDOWN ? "\n" : "", stdout);
    columns_write_trust(columns, format);
}

static bool report_on(const struct columns *columns, const struct request *request,
                      struct error *err)
{
    if (request->softirq && request->format != FORMAT_JSON) {
        print_softirqs(columns, (enum format)request->format);
        return true;
    }
    struct report report = {.profiles = columns_profiles(columns),
                            .profile_count = columns->profiles.count};
    struct report_layout layout = {.labels = columns->labels.items,
                                   .row_heading = "Symbol",
                                   .has_self = true,
                                   .colour = terminal_has_colour(stdout)};
    bool good = add_rows(request, columns, &report, &layout, err);
    if (good) {
        columns_print_trust(columns);
        print_report(&report, &layout, request, columns);
    }
    report_release(&report);
    return good;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    struct request request = {.part = NOT_GIVEN, .order = NOT_GIVEN, .top = NOT_GIVEN};
    struct columns columns = {0};
    bool good = parse_request(arguments, &request, &columns, &err) &&
                columns_load(&columns, arguments, &err) && report_on(&columns, &request, &err);
    columns_release(&columns);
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
    {"label", 0, "TEXT", "a column's heading in place of its file; one for each input, in order"},
    {"format", 0, FORMAT_CHOICES, "how to write the table (text)"},
    {0},
};

const struct verb report_verb = {
    .name = "report",
    .usage = "[INPUT...] [--symbol NAME]... [--match REGEX]... [--top N] [--by PART]\n"
             "[INPUT...] --callers NAME | --callees NAME | --lines NAME | --softirq",
    .summary = "Show where the time went, with a column for each input.",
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
