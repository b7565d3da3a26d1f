#include "harness/compare/conclusion.h"

#include "analyzer/diff/ratio_output.h"

#include <math.h>

static void add_change(const struct ratio_estimate *ratio, const char *time, struct text *text)
{
    text_add_format(text, "%.*f%% %s %s (", ratio_decimals(ratio), fabs(ratio->change),
                    ratio->change > 0 ? "more" : "less", time);
    ratio_add_interval(ratio, text);
    text_add_char(text, ')');
}

/* Names the function whose self time went furthest the way of the whole, if any did so
 * significantly. */
static void add_culprit(const struct verdict *verdict, struct text *text)
{
    const struct comparison *comparison = verdict->diff.comparison;
    double whole_ns = 1e9 * (verdict->cpu.after - verdict->cpu.before);
    const struct change *culprit = NULL;
    double part = 0;
    for (size_t i = 0; comparison && i < comparison->changes.count; i++) {
        const struct change *change = &comparison->changes.items[i];
        if (change->self_time.significant && self_growth_ns(change) / whole_ns > part) {
            part = self_growth_ns(change) / whole_ns;
            culprit = change;
        }
    }
    if (culprit) {
        text_add_format(text, " %s in %s (%s).",
                        part > 0.5 ? "Most of that is" : "The largest significant part is",
                        culprit->name, change_text(culprit->self_time.change, 1).digits);
    }
}

void conclusion_add(const struct verdict *verdict, struct text *text)
{
    const struct ratio_estimate *cpu = &verdict->cpu;
    if (isnan(cpu->interval.low)) {
        text_add_format(text, "One pair cannot tell a change from noise: CPU time differed by %s.",
                        change_text(cpu->change, 1).digits);
        return;
    }
    if (cpu->significant) {
        text_add_string(text, "The command after takes ");
        add_change(cpu, "CPU time", text);
        text_add_char(text, '.');
        add_culprit(verdict, text);
    } else {
        text_add_string(text, "CPU time did not change significantly (");
        ratio_add_interval(cpu, text);
        text_add_string(text, ").");
    }
    if (verdict->wall.significant) {
        text_add_string(text, cpu->significant ? " It takes " : " The command after takes ");
        add_change(&verdict->wall, "wall time", text);
        text_add_char(text, '.');
    }
}
