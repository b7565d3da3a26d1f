#include "harness/report/chart.h"

#include "analyzer/flame/markup.h"
#include "harness/report/tables.h"

#include <math.h>
#include <string.h>

/* Changes are drawn at least this far to either side, so that noise does not look large. */
static const double LEAST_REACH_PERCENT = 2;
/* A wide interval is cut off at this multiple of the largest change, so as not to flatten it. */
static const double MOST_REACH = 2;
/* Of the chart's width, between two labels of its axis. */
static const double LABEL_ROOM_PERCENT = 25;

struct axis {
    double low;
    double high;
};

/* In percent of the chart's width. */
static double position(struct axis axis, double value)
{
    return 100 * fmax(0, fmin(1, (value - axis.low) / (axis.high - axis.low)));
}

static void open_chart(const struct measure *measure, FILE *stream)
{
    fprintf(stream,
            "<figure class=\"%s\"><figcaption>%s <small>%s is better</small></figcaption>\n",
            figure_keys[measure->figure], measure->caption,
            measure->figure == FIGURE_RATE ? "more" : "less");
}

static void open_row(const struct step_result *result, const char *kind, FILE *stream)
{
    fprintf(stream, "<div class=\"row %s\"><span>", kind);
    markup_write(result->name, stream);
    fputs("</span><svg aria-hidden=\"true\">", stream);
}

/* An end that runs off the chart gets an arrowhead. */
static void write_interval(struct axis axis, struct interval interval, FILE *stream)
{
    if (isnan(interval.low)) {
        return;
    }
    fprintf(stream,
            "<line class=\"interval\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"50%%\" y2=\"50%%\"/>",
            position(axis, interval.low), position(axis, interval.high));
    if (interval.low < axis.low) {
        fputs("<svg class=\"beyond\" y=\"50%\"><path d=\"M-4 0l8-5v10z\"/></svg>", stream);
    }
    if (interval.high > axis.high) {
        fputs("<svg class=\"beyond\" x=\"100%\" y=\"50%\"><path d=\"M4 0l-8-5v10z\"/></svg>",
              stream);
    }
}

/* The least number of one significant digit, or of 1.5 or 2.5 times a power of ten, above it. */
static double round_up(double value)
{
    double unit = pow(10, floor(log10(value)));
    double step = value < 3 * unit ? unit / 2 : unit;
    return step * ceil(value / step);
}

/* NAN if no step has a change. */
static double reach_of(const struct results *results, enum figure figure, baseline_of *baseline)
{
    double largest = NAN;
    double farthest = NAN;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        struct gain gain = change_between(baseline(results, result), result, figure).gain;
        largest = fmax(largest, fabs(gain.percent));
        farthest = fmax(farthest, fmax(-gain.interval.low, gain.interval.high));
    }
    if (isnan(largest)) {
        return NAN;
    }
    double most = MOST_REACH * fmax(largest, LEAST_REACH_PERCENT);
    return round_up(fmax(LEAST_REACH_PERCENT, fmin(most, fmax(largest, farthest))));
}

static void write_change(const struct step_result *result, const struct change *change,
                         struct axis axis, FILE *stream)
{
    const char *kind = change->verdict == VERDICT_BETTER ? "better" : "noise";
    open_row(result, change->verdict == VERDICT_WORSE ? "worse" : kind, stream);
    fprintf(stream, "<line class=\"zero\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"100%%\"/>",
            position(axis, 0), position(axis, 0));
    write_interval(axis, change->gain.interval, stream);
    if (!isnan(change->gain.percent)) {
        fprintf(stream, "<circle cx=\"%.1f%%\" cy=\"50%%\" r=\"3.5\"/>",
                position(axis, change->gain.percent));
    }
    fputs("</svg><span class=\"value\">", stream);
    chart_write_marked_change(marked_change(change).digits, stream);
    fputs("</span></div>\n", stream);
}

void chart_write_marked_change(const char *text, FILE *stream)
{
    int length = (int)strlen(text) - 1;
    fprintf(stream, "%.*s<span class=\"mark\">%s</span>", length, text, text + length);
}

static void write_axis(struct axis axis, FILE *stream)
{
    fputs("<div class=\"row\"><div class=\"axis\">", stream);
    if (position(axis, 0) >= LABEL_ROOM_PERCENT) {
        fprintf(stream, "<span style=\"left:0\">%g%%</span>", axis.low);
    }
    fprintf(
        stream,
        "<span style=\"left:%.1f%%\">0</span><span style=\"left:100%%\">+%g%%</span></div></div>",
        position(axis, 0), axis.high);
}

void chart_write_changes(const struct results *results, const struct measure *measure,
                         baseline_of *baseline, FILE *stream)
{
    double reach = reach_of(results, measure->figure, baseline);
    if (isnan(reach)) {
        return;
    }
    struct axis axis = {-fmin(reach, 100), reach}; /* nothing falls by more than all of it */
    open_chart(measure, stream);
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        const struct step_result *before = baseline(results, result);
        if (before && step_result_ran(result)) {
            struct change change = change_between(before, result, measure->figure);
            write_change(result, &change, axis, stream);
        }
    }
    write_axis(axis, stream);
    fputs("</figure>\n", stream);
}

static double largest_run(const struct results *results, enum figure figure)
{
    double most = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct run_list *list = &results->steps.items[i].measured;
        for (size_t j = 0; j < list->runs.count; j++) {
            const struct run *run = &list->runs.items[j];
            most = run->problem[0] ? most : fmax(most, run->figures[figure]);
        }
    }
    return most;
}

static void write_median(const struct step_result *result, enum figure figure, struct axis axis,
                         FILE *stream)
{
    struct estimate estimate = summary_estimate(result, figure);
    open_row(result, "median", stream);
    if (!isnan(estimate.median)) {
        fprintf(stream, "<rect y=\"50%%\" width=\"%.1f%%\" height=\"16\" rx=\"2\"/>",
                position(axis, estimate.median));
    }
    write_interval(axis, estimate.interval, stream);
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        const struct run *run = &result->measured.runs.items[i];
        if (!run->problem[0] && isfinite(run->figures[figure])) {
            fprintf(stream, "<circle cx=\"%.1f%%\" cy=\"50%%\" r=\"2.5\"/>",
                    position(axis, run->figures[figure]));
        }
    }
    fprintf(stream, "</svg><span class=\"value\">%s%s</span></div>\n",
            figure_text(figure, estimate.median).digits,
            figure == FIGURE_CPU && !isnan(estimate.median) ? " µs" : "");
}

void chart_write_medians(const struct results *results, const struct measure *measure, FILE *stream)
{
    /* Bars start at zero, and the runs alone set the scale, so no interval flattens them. */
    struct axis axis = {0, 1.08 * largest_run(results, measure->figure)};
    if (axis.high == 0) {
        return;
    }
    open_chart(measure, stream);
    for (size_t i = 0; i < results->steps.count; i++) {
        if (step_result_ran(&results->steps.items[i])) {
            write_median(&results->steps.items[i], measure->figure, axis, stream);
        }
    }
    fputs("</figure>\n", stream);
}
