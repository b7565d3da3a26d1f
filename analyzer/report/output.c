#include "analyzer/report/output.h"

#include "analyzer/output/json.h"
#include "analyzer/report/json.h"
#include "analyzer/report/remarks.h"
#include "analyzer/report/table.h"
#include "analyzer/softirq/output.h"

enum {
    USUAL_TOP = 20,
    MOST_RELATIVES = 40,
};

/* The views that are about one function. */
static const struct subject_view {
    const char *plural;
    const char *heading;
    bool (*add_rows)(struct report *report, const char *name, struct error *err);
    bool has_self;
    bool has_direct;
} SUBJECT_VIEWS[] = {
    [VIEW_CALLERS] = {"callers", "Caller", report_add_callers, .has_direct = true},
    [VIEW_CALLEES] = {"callees", "Callee", report_add_callees, .has_self = true,
                      .has_direct = true},
    [VIEW_LINES] = {"lines", "Line", report_add_lines, .has_self = true},
};

static size_t top_or(const struct report_request *request, size_t usual)
{
    return request->top == REPORT_DEFAULT ? usual : (size_t)request->top;
}

static enum report_order order_of(const struct report_request *request,
                                  const struct profile *profile)
{
    if (request->order != REPORT_DEFAULT) {
        return (enum report_order)request->order;
    }
    enum report_order usual = report_usual_order(profile);
    return usual == ORDER_OVERVIEW && request->top != REPORT_DEFAULT ? ORDER_SELF : usual;
}

static bool add_parts(const struct report_request *request, const struct input_set *inputs,
                      struct report *report, struct report_layout *layout, struct error *err)
{
    static const char *const headings[] = {
        [PART_THREAD] = "Thread", [PART_CPU] = "CPU", [PART_MODULE] = "Module"};
    enum report_part part = (enum report_part)request->part;
    report->top = top_or(request, 0);
    if (inputs->queries.count == 0) {
        layout->row_heading = headings[part];
        layout->has_self = part == PART_MODULE;
        return report_add_parts(report, part, NULL, err);
    }
    layout->part_heading = layout->within = headings[part];
    for (size_t i = 0; i < inputs->queries.count; i++) {
        if (!report_add_parts(report, part, &inputs->queries.items[i], err)) {
            return false;
        }
    }
    return true;
}

static void add_well_known(const struct report_request *request, enum format format,
                           struct report *report)
{
    if (format == FORMAT_TEXT && !report_has_kernel_frames(report)) {
        return;
    }
    /* Scripts read the lines of --top, so those stay one unbroken table. */
    if (format == FORMAT_TEXT && request->top == REPORT_DEFAULT) {
        report_add_well_known_apart(report);
    } else {
        report_add_well_known(report);
    }
}

static bool add_rows(const struct report_request *request, const struct input_set *inputs,
                     enum format format, struct report *report, struct report_layout *layout,
                     struct error *err)
{
    if (request->subject) {
        const struct subject_view *view = &SUBJECT_VIEWS[request->view];
        layout->row_heading = view->heading;
        layout->within = request->subject;
        layout->has_self = view->has_self;
        layout->has_direct = view->has_direct;
        report->top = top_or(request, view->has_direct ? MOST_RELATIVES : USUAL_TOP);
        report->drops_minor = request->top == REPORT_DEFAULT;
        return view->add_rows(report, request->subject, err);
    }
    if (request->part != REPORT_DEFAULT) {
        return add_parts(request, inputs, report, layout, err);
    }
    for (size_t i = 0; i < inputs->queries.count; i++) {
        if (!report_add_query(report, inputs->queries.items[i], err)) {
            return false;
        }
    }
    if (inputs->queries.count == 0 || request->top != REPORT_DEFAULT) {
        report->top = top_or(request, USUAL_TOP);
        report_add_hottest(report, order_of(request, report->profiles[0]));
    }
    if (inputs->queries.count == 0) {
        add_well_known(request, format, report);
    }
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        report_add_interrupts(report);
    }
    return true;
}

static void write_rows(const struct report *report, const struct report_layout *layout,
                       const struct report_request *request, const struct input_set *inputs,
                       const struct printout *out)
{
    if (out->format == FORMAT_JSON) {
        json_t *object = report_json(report, inputs->files.items);
        for (size_t i = 0; request->view == VIEW_SOFTIRQ && i < inputs->profiles.count; i++) {
            json_object_set_new(json_array_get(json_object_get(object, "profiles"), i), "softirq",
                                softirq_report_json(inputs->profiles.items[i]));
        }
        json_write(object, out->stream);
    } else {
        report_write_table(report, layout, out->format, out->stream);
    }
    struct remarks remarks = {
        .report = report,
        .inputs = inputs,
        .out = out,
        .subject = request->subject,
        .rows = request->subject ? SUBJECT_VIEWS[request->view].plural : NULL,
        .tells_left_out = request->subject && request->top == REPORT_DEFAULT,
    };
    report_remarks_write(&remarks);
}

static void write_softirqs(const struct input_set *inputs, const struct printout *out)
{
    input_set_say_trust(inputs, out);
    softirq_report_write(inputs->profiles.items, inputs->labels.items, inputs->profiles.count,
                         out->format, out->stream);
    fputs(out->format == FORMAT_MARKDOWN ? "\n" : "", out->stream);
    input_set_write_trust(inputs, out);
}

bool report_write(const struct report_request *request, const struct input_set *inputs,
                  const struct printout *out, struct error *err)
{
    if (request->view == VIEW_SOFTIRQ && out->format != FORMAT_JSON) {
        write_softirqs(inputs, out);
        return true;
    }
    struct event_columns columns =
        event_columns_make(input_set_profiles(inputs), inputs->labels.items, inputs->profiles.count,
                           !request->one_event);
    struct report report = report_of_columns(&columns);
    struct report_layout layout = {
        .row_heading = "Symbol", .has_self = true, .colour = out->colour};
    bool good = add_rows(request, inputs, out->format, &report, &layout, err);
    if (good) {
        input_set_say_trust(inputs, out);
        write_rows(&report, &layout, request, inputs, out);
    }
    report_release(&report);
    event_columns_release(&columns);
    return good;
}
