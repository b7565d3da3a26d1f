#include "analyzer/output/trust.h"

#include "analyzer/output/percent.h"

#include <float.h>
#include <math.h>

static double flagged_percent(const struct profile *profile, enum row_flag flag)
{
    struct value flagged = profile_flagged(profile, flag);
    struct value total = profile_total(profile);
    if (flagged.samples == 0) {
        return 0;
    }
    /* Waits differ in length by orders of magnitude, so their time counts, not their number. */
    if (event_is_wait(profile_event(profile)) && total.weight > 0) {
        return fmax(100 * ((double)flagged.weight / (double)total.weight), DBL_MIN);
    }
    return 100 * ((double)flagged.samples / (double)total.samples);
}

static void add_events(const struct profile *profile, struct text *line)
{
    text_add_format(line, " of %s (--event chooses another:", profile_event(profile)->name);
    for (size_t i = 1; i < profile->event_count; i++) {
        text_add_format(line, " %s%c", profile->events[i].name,
                        i + 1 < profile->event_count ? ',' : ')');
    }
}

static void add_lost(const struct profile *profile, struct text *line)
{
    const struct quality *quality = &profile->quality;
    /* The kernel does not say of which event a lost sample was. */
    bool shared = profile->event_count > 1 && quality->lost > 0;
    text_add_format(line, "%s%s lost", shared ? "at most " : "", grouped(quality->lost).digits);
    if (quality->lost > 0) {
        double lost = (double)quality->lost;
        double percent = 100 * lost / (lost + (double)profile_total(profile).samples);
        text_add_format(line, " (%s)", percent_text(percent).digits);
    }
    if (quality->throttled > 0) {
        text_add_format(line, ", throttled %s time%s", grouped(quality->throttled).digits,
                        quality->throttled == 1 ? "" : "s");
    }
    text_add_string(line, ", ");
}

static void add_flags(const struct profile *profile, struct text *line)
{
    static const struct {
        enum row_flag flag;
        const char *word;
        bool shown_at_zero;
    } flags[] = {
        {ROW_INCOMPLETE, "incomplete", true},
        {ROW_STITCHED, "stitched", false},
        {ROW_UNKNOWN, "unknown", true},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        double percent = flagged_percent(profile, flags[i].flag);
        bool known = profile->quality.known_flags & flags[i].flag;
        if (percent > 0 || (known && flags[i].shown_at_zero)) {
            text_add_format(line, "%s%s %s, ", known ? "" : "at least ",
                            percent_text(percent).digits, flags[i].word);
        }
    }
}

static void add_unknowns(const struct quality *quality, struct text *line)
{
    const char *unknowns[3];
    size_t count = 0;
    if (!quality->knows_lost) {
        unknowns[count++] = "lost";
    }
    if (!(quality->known_flags & ROW_INCOMPLETE)) {
        unknowns[count++] = "incomplete";
    }
    if (!(quality->known_flags & ROW_UNKNOWN)) {
        unknowns[count++] = "unknown";
    }
    for (size_t i = 0; i < count; i++) {
        const char *joint = i + 1 == count ? " or " : ", ";
        text_add_string(line, i == 0 ? "; the input cannot tell how many are " : joint);
        text_add_string(line, unknowns[i]);
    }
}

static void add_estimates(const struct profile *profile, struct text *line)
{
    if (profile->quality.estimated_below_ns > 0) {
        text_add_format(line, "; waits under %g ms were sampled, so their time is an estimate",
                        (double)profile->quality.estimated_below_ns / 1e6);
    }
    uint64_t threshold = profile->log.thresholds[0];
    if (threshold > 0) {
        text_add_string(line, "; the log of exact times was thinned out, but totals are exact");
    }
    if (threshold > 0 && event_is_wait(profile_event(profile))) {
        text_add_format(line, " and it has every wait of %g ms or more", (double)threshold / 1e3);
    }
}

void trust_line(const struct profile *profile, struct text *line)
{
    static const char *const kernel_words[] = {
        [ANSWER_UNKNOWN] = "kernel frames not marked",
        [ANSWER_NO] = "no kernel stacks",
        [ANSWER_YES] = "kernel stacks included",
    };
    const struct event *event = profile_event(profile);
    struct value total = profile_total(profile);
    text_add_format(line, "%s sample%s", grouped(total.samples).digits,
                    total.samples == 1 ? "" : "s");
    if (profile->event_count > 1) {
        add_events(profile, line);
    }
    if (event_is_wait(event)) {
        text_add_format(line, ", %s %s %s", grouped(total.weight).digits, event->unit.name,
                        event_is_wall(event) ? "of wall time" : "off-CPU");
    }
    text_add_string(line, ": ");
    if (profile->quality.knows_lost) {
        add_lost(profile, line);
    }
    add_flags(profile, line);
    text_add_string(line, kernel_words[profile->quality.kernel]);
    add_unknowns(&profile->quality, line);
    if (profile->quality.lower_bounds) {
        text_add_string(line, "; narrow frames were left out, so shares are lower bounds");
    }
    add_estimates(profile, line);
}
