#include "harness/report/chart.h"

#include "analyzer/flame/markup.h"
#include "harness/report/tables.h"
#include "harness/results/summary.h"

#include <math.h>

enum {
    WIDTH = 540,
    ROW = 30,
    BAR = 18,
    NAME_COLUMNS = 23,
    BARS_LEFT = 185,
    BARS_WIDTH = 285,
};

/* Bars start at zero. A wide interval is cut off at the edge, so as not to flatten them. */
static double full_scale(const struct results *results, enum figure figure)
{
    double most = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct run_list *list = &results->steps.items[i].measured;
        for (size_t j = 0; j < list->runs.count; j++) {
            const struct run *run = &list->runs.items[j];
            most = run->problem[0] ? most : fmax(most, run->figures[figure]);
        }
    }
    return most > 0 ? 1.08 * most : 1;
}

static double position(double value, double scale)
{
    return BARS_LEFT + BARS_WIDTH * fmax(0, fmin(1, value / scale));
}

static void write_name(const char *name, int middle, FILE *stream)
{
    struct text shown = {0};
    markup_clean(&shown, name);
    if (markup_columns(shown.bytes, shown.length) > NAME_COLUMNS) {
        text_truncate(&shown, markup_fitting(shown.bytes, NAME_COLUMNS - 1));
        text_add_string(&shown, "…");
    }
    fprintf(stream, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">", BARS_LEFT - 10, middle);
    markup_write_clean(text_string(&shown), stream);
    fputs("</text>", stream);
    text_release(&shown);
}

static void write_bar(const struct step_result *result, enum figure figure, double scale,
                      int middle, FILE *stream)
{
    struct estimate estimate = summary_estimate(result, figure);
    fprintf(stream, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\"/>", BARS_LEFT,
            middle - BAR / 2, position(estimate.median, scale) - BARS_LEFT, BAR);
    if (!isnan(estimate.interval.low)) {
        fprintf(stream, "<path d=\"M%.1f %dH%.1f\"/>", position(estimate.interval.low, scale),
                middle, position(estimate.interval.high, scale));
    }
    for (size_t i = 0; i < result->measured.runs.count; i++) {
        const struct run *run = &result->measured.runs.items[i];
        if (!run->problem[0] && isfinite(run->figures[figure])) {
            fprintf(stream, "<circle cx=\"%.1f\" cy=\"%d\" r=\"2.5\"/>",
                    position(run->figures[figure], scale), middle);
        }
    }
    fprintf(stream, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", WIDTH, middle,
            figure_text(figure, estimate.median).digits);
}

void chart_write(const struct results *results, enum figure figure, const char *title, FILE *stream)
{
    int rows = 0;
    for (size_t i = 0; i < results->steps.count; i++) {
        rows += step_result_ran(&results->steps.items[i]);
    }
    fprintf(stream,
            "<figure class=\"%s\"><figcaption>%s</figcaption>\n"
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
            figure_keys[figure], title, WIDTH, rows * ROW, title);
    double scale = full_scale(results, figure);
    int middle = ROW / 2;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        if (step_result_ran(result)) {
            fputs("<g><title>", stream);
            markup_write(result->name, stream);
            fputs("</title>", stream);
            write_name(result->name, middle, stream);
            write_bar(result, figure, scale, middle, stream);
            fputs("</g>\n", stream);
            middle += ROW;
        }
    }
    fputs("</svg></figure>\n", stream);
}
