#include "harness/report/timeline_chart.h"

#include "analyzer/flame/markup.h"

#include <math.h>

static const double TICK_MS = 10;

/* From the bottom of a column up. Each name is also a class. */
static const char *const STATES[] = {[CPU_USER] = "user",
                                     [CPU_SYSTEM] = "system",
                                     [CPU_SOFTIRQ] = "softirq",
                                     [CPU_IRQ] = "interrupt"};

static uint64_t all_ticks(const struct cpu_interval *interval)
{
    uint64_t all = 0;
    for (size_t i = 0; i < CPU_STATES; i++) {
        all += interval->times[i];
    }
    return all;
}

static double percent_in(const struct cpu_interval *interval, size_t state)
{
    uint64_t all = all_ticks(interval);
    return all > 0 ? 100 * (double)interval->times[state] / (double)all : 0;
}

/* The intervals as one. */
static struct cpu_interval whole_of(const struct cpu_timeline *timeline)
{
    struct cpu_interval whole = {0};
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        whole.end_ms = timeline->intervals.items[i].end_ms;
        for (size_t state = 0; state < CPU_STATES; state++) {
            whole.times[state] += timeline->intervals.items[i].times[state];
        }
    }
    return whole;
}

static void write_column(const struct cpu_interval *interval, uint64_t start_ms, uint64_t length_ms,
                         FILE *stream)
{
    double left = 100 * (double)start_ms / (double)length_ms;
    double width = 100 * (double)(interval->end_ms - start_ms) / (double)length_ms;
    double top = 100;
    for (size_t state = 0; state < COUNT_OF(STATES); state++) {
        double percent = percent_in(interval, state);
        top -= percent;
        if (percent > 0) {
            fprintf(stream,
                    "<rect class=\"%s\" x=\"%.2f%%\" y=\"%.1f%%\" width=\"%.2f%%\" "
                    "height=\"%.1f%%\"><title>%.1f to %.1f s: %s %.0f%%</title></rect>",
                    STATES[state], left + 0.02 * width, top, 0.96 * width, percent,
                    (double)start_ms / 1000, (double)interval->end_ms / 1000, STATES[state],
                    percent);
        }
    }
}

static void write_step(const struct step_result *result, FILE *stream)
{
    const struct cpu_timeline *timeline = &result->timeline;
    struct cpu_interval whole = whole_of(timeline);
    fputs("<figure><figcaption>", stream);
    markup_write(result->name, stream);
    long cpus = lround(TICK_MS * (double)all_ticks(&whole) / (double)whole.end_ms);
    fprintf(stream, " <small>%ld CPU%s</small>", cpus, cpus == 1 ? "" : "s");
    fputs("</figcaption><svg role=\"img\" aria-label=\"CPU time, second by second\">", stream);
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        write_column(&timeline->intervals.items[i],
                     i > 0 ? timeline->intervals.items[i - 1].end_ms : 0, whole.end_ms, stream);
    }
    fprintf(stream, "</svg><div class=\"axis\"><span>0</span><span>%.1f s</span></div><ul>",
            (double)whole.end_ms / 1000);
    for (size_t state = COUNT_OF(STATES); state-- > 0;) {
        fprintf(stream, "<li class=\"%s\">%s <span class=\"value\">%.0f%%</span></li>",
                STATES[state], STATES[state], percent_in(&whole, state));
    }
    fputs("</ul></figure>\n", stream);
}

void timeline_chart_write(const struct results *results, FILE *stream)
{
    bool any = false;
    for (size_t i = 0; i < results->steps.count; i++) {
        const struct step_result *result = &results->steps.items[i];
        if (result->timeline.intervals.count == 0) {
            continue;
        }
        if (!any) {
            fputs("<section id=\"timelines\"><h2>CPU time, second by second</h2>\n"
                  "<p>All that ran on the CPUs that each step's profile sampled, from /proc/stat. "
                  "Those are the server's, unless it was free to run on others. What is left empty "
                  "was idle or stolen.</p>\n"
                  "<div>\n",
                  stream);
        }
        any = true;
        write_step(result, stream);
    }
    fputs(any ? "</div></section>\n" : "", stream);
}
