#include "analyzer/softirq/accounting_gap.h"

#include "analyzer/output/percent.h"
#include "model/host_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* /proc/stat counts in hundredths of a second, and no kernel's tick is slower. */
#define STAT_UNITS_A_SECOND 100.0
#define SMALLEST_GAP_POINTS 1.0
#define STANDARD_ERRORS 2.5

/* The fraction of softirq samples from which those in no vector are explained. */
#define LARGE_OTHER_PART 0.1

/* The largest gap, in points, that two counts of the same time would show by chance. */
static double noise_points(const struct softirq_line *line, const struct profile *profile,
                           size_t cpu_count)
{
    const char *configured = facts_get(&profile->facts, FACT_TICK_RATE);
    double tick_rate = fmax(STAT_UNITS_A_SECOND, configured ? strtod(configured, NULL) : 0);
    double sample_rate =
        profile_event(profile)->frequency ? profile_event(profile)->frequency : tick_rate;
    double seconds = (double)profile->origin.duration_ns / 1e9;
    double cpu_seconds = seconds * (line->cpu == NO_CPU ? (double)cpu_count : 1);
    double proportion = fmin(1, (line->time_share + line->stat_share) / 200);
    double variance =
        proportion * (1 - proportion) * (1 / tick_rate + 1 / sample_rate) / cpu_seconds;
    double chance = STANDARD_ERRORS * sqrt(variance) + 1 / (STAT_UNITS_A_SECOND * seconds);
    return fmax(SMALLEST_GAP_POINTS, 100 * chance);
}

/* The line whose gap is largest relative to its noise; NULL if no line has both shares. */
static const struct softirq_line *find_widest_gap(const struct softirq_breakdown *breakdown,
                                                  const struct profile *profile,
                                                  double *gap_over_noise)
{
    const struct softirq_line *widest = NULL;
    for (size_t i = 0; i < breakdown->lines.count; i++) {
        const struct softirq_line *line = &breakdown->lines.items[i];
        double gap = fabs(line->time_share - line->stat_share);
        if (isnan(gap)) {
            continue;
        }
        gap /= noise_points(line, profile, breakdown->cpu_count);
        if (!widest || gap > *gap_over_noise) {
            widest = line;
            *gap_over_noise = gap;
        }
    }
    return widest;
}

static const char *accounting_cause(const struct profile *profile)
{
    const char *option = facts_get(&profile->facts, FACT_IRQ_TIME_ACCOUNTING);
    if (!option) {
        return "The kernel's configuration could not be read. Without CONFIG_IRQ_TIME_ACCOUNTING, "
               "/proc/stat only estimates softirq time. Compare hosts by their samples.";
    }
    if (strcmp(option, "y") != 0) {
        return "This kernel lacks CONFIG_IRQ_TIME_ACCOUNTING, so /proc/stat charges each timer "
               "tick to whatever it interrupts. It misses softirqs that keep step with the tick, "
               "or that run on an idle CPU whose tick is stopped. Compare hosts by their samples.";
    }
    return "This kernel has CONFIG_IRQ_TIME_ACCOUNTING, so /proc/stat times every softirq, and "
           "can show twice what a kernel without it shows for the same work. Sampling also "
           "counts the interrupts that break into a softirq, which /proc/stat puts under irq. "
           "Compare hosts by their samples.";
}

static void explain_shares(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    double gap_over_noise = 0;
    const struct softirq_line *line = find_widest_gap(breakdown, profile, &gap_over_noise);
    if (!line) {
        ARRAY_PUSH(
            breakdown->explanations,
            string_copy("There is nothing to compare with /proc/stat. That takes one recording "
                        "of CPU time by profile, as SVG or pprof, without a filter."));
        return;
    }
    if (gap_over_noise <= 1) {
        ARRAY_PUSH(breakdown->explanations,
                   string_copy("Sampling and /proc/stat agree, within the noise of each."));
        return;
    }
    char *where = line->cpu == NO_CPU
                      ? string_copy(breakdown->cpu_count > 1 ? "these CPUs" : "this CPU")
                      : string_format("CPU %d", line->cpu);
    ARRAY_PUSH(breakdown->explanations,
               string_format(
                   "On %s, softirqs took %s of the time by sampling and %s by /proc/stat.", where,
                   percent_text(line->time_share).digits, percent_text(line->stat_share).digits));
    free(where);
    bool misses_others = profile->origin.whole_cpus == 0 && line->stat_share > line->time_share;
    ARRAY_PUSH(breakdown->explanations,
               string_copy(misses_others
                               ? "This profile is of some processes, and has only the softirqs "
                                 "that ran while they did; /proc/stat has all of each CPU's. To "
                                 "compare like with like, record with --cpu or --all."
                               : accounting_cause(profile)));
}

/* A timer sample that is due during a hard interrupt is delayed until interrupts are enabled again,
 * which happens in the softirq entry function. Such samples count under no vector. */
static void explain_other(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    const struct event *event = profile_event(profile);
    const struct softirq_line *all = &breakdown->lines.items[0];
    for (size_t i = 1; i < breakdown->lines.count && breakdown->lines.items[i].cpu == NO_CPU; i++) {
        const struct softirq_line *line = &breakdown->lines.items[i];
        if (strcmp(line->vector, VECTOR_OTHER) == 0 &&
            (event->kind == EVENT_UNKNOWN || event_is_clock(event)) &&
            line->share >= fmax(SMALLEST_GAP_POINTS, LARGE_OTHER_PART * all->share)) {
            ARRAY_PUSH(breakdown->explanations,
                       string_format("%s of the samples are in %s and in no vector. With "
                                     "cpu-clock, most of that is hard interrupts: a sample that is "
                                     "due during one is taken here, where interrupts are turned on "
                                     "again.",
                                     percent_text(line->share).digits, all->function));
        }
    }
}

void softirq_gap_explain(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    if (breakdown->unavailable) {
        ARRAY_PUSH(
            breakdown->explanations,
            string_format("Softirqs cannot be seen by sampling: %s.", breakdown->unavailable));
    } else {
        explain_shares(breakdown, profile);
        explain_other(breakdown, profile);
    }
}
