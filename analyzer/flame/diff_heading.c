#include "analyzer/flame/diff_heading.h"

#include "analyzer/diff/ratio_output.h"
#include "analyzer/flame/diff_colours.h"
#include "analyzer/flame/label.h"
#include "analyzer/flame/markup.h"
#include "analyzer/output/percent.h"

#include <math.h>
#include <stdlib.h>

static const double NOTABLE_PERCENT = 1;

/* What is new can be found in the later profile's own graph, so fewer of those are listed. */
enum {
    MOST_VANISHED = 60,
    MOST_APPEARED = 8,
    NAME_COLUMNS = 48,
};

/* A graph without its profile names only what it draws. */
static bool may_name(const struct picture *picture, const struct change *change)
{
    for (size_t i = 1; picture->options.no_embed && i < picture->tree.boxes.count; i++) {
        const struct box *box = &picture->tree.boxes.items[i];
        if (diff_colours_find(picture->diff_colours, box->name, box->kind == FRAME_KERNEL) ==
            change) {
            return true;
        }
    }
    return !picture->options.no_embed;
}

struct one_sided diff_heading_list(const struct picture *picture, bool vanished)
{
    const struct comparison *comparison = picture->diff_colours->comparison;
    struct one_sided list = {0};
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct change *change = &comparison->changes.items[i];
        if (!(vanished ? diff_colours_vanished(change) : diff_colours_appeared(change)) ||
            change->total.before + change->total.after <= NOTABLE_PERCENT) {
            continue;
        }
        if (list.changes.count < (vanished ? MOST_VANISHED : MOST_APPEARED) &&
            may_name(picture, change)) {
            ARRAY_PUSH(list.changes, change);
        } else {
            list.left_out++;
        }
    }
    return list;
}

char *diff_heading_list_line(const struct picture *picture, bool vanished)
{
    struct one_sided list = diff_heading_list(picture, vanished);
    struct text line = {0};
    struct text name = {0};
    struct text label = {0};
    for (size_t i = 0; i < list.changes.count; i++) {
        const struct change *change = list.changes.items[i];
        markup_clean(&name, change->name);
        label_fit(&label, text_string(&name), NAME_COLUMNS);
        const char *lead = vanished ? "Gone: " : "New: ";
        text_add_format(&line, "%s%s %s", i == 0 ? lead : ", ", text_string(&label),
                        percent_text(change->total.before + change->total.after).digits);
    }
    if (list.changes.count > 0 && list.left_out > 0) {
        text_add_format(&line, ", and %zu more", list.left_out);
    }
    text_release(&label);
    text_release(&name);
    free(list.changes.items);
    return line.bytes;
}

const char *diff_heading_time_name(const struct picture *picture)
{
    const struct event *event = profile_event(picture_profile(picture));
    return event_is_wall(event) ? "wall time" : event_is_wait(event) ? "time off-CPU" : "CPU time";
}

bool diff_heading_is_per_request(const struct picture *picture)
{
    const double *requests = picture->diff_colours->comparison->times.mean_requests;
    return requests[0] != 1 || requests[1] != 1;
}

/* A profile does not say whether it ended with its target or by the clock. */
static void add_scope(const struct comparison *comparison, struct text *line)
{
    double before = comparison->before.duration_ns / 1e9;
    double after = comparison->after.duration_ns / 1e9;
    if (comparison->times.equal_lengths) {
        text_add_format(line, " Each recording lasts %.1f s, so this is a cost only at equal load.",
                        before);
    } else if (!isnan(before + after)) {
        text_add_format(line, " Each recording is taken as one job: they last %.2f s and %.2f s.",
                        before, after);
    }
}

char *diff_heading_time_line(const struct picture *picture)
{
    if (picture->diff_colours->measure != BY_TIME) {
        return NULL;
    }
    const struct comparison *comparison = picture->diff_colours->comparison;
    const struct time_basis *times = &comparison->times;
    bool each = diff_heading_is_per_request(picture);
    double before = times->cpu.before;
    double after = times->cpu.after;
    if (isnan(times->cpu.change)) {
        before = comparison->before.cpu_time_ns / 1e9 / times->mean_requests[0];
        after = comparison->after.cpu_time_ns / 1e9 / times->mean_requests[1];
    }
    double scale = each ? 1e6 : 1;
    const char *unit = each ? "µs" : "s";
    struct text line = {0};
    text_add_format(&line, "Whole %s%s: %.3f %s → %.3f %s (%s", diff_heading_time_name(picture),
                    each ? " for each request" : "", before * scale, unit, after * scale, unit,
                    change_text(before > 0 ? 100 * (after / before - 1) : NAN, 1).digits);
    if (times->whole_obstacle) {
        text_add_string(&line, ", with no verdict).");
    } else {
        text_add_format(&line, ", %ssignificant).", times->cpu.significant ? "" : "not ");
    }
    if (!each) {
        add_scope(comparison, &line);
    }
    return line.bytes;
}

const char *diff_heading_noise_line(const struct picture *picture)
{
    enum noise_source before = picture->diff_colours->comparison->before.noise;
    enum noise_source after = picture->diff_colours->comparison->after.noise;
    if (before == NOISE_ASSUMED || after == NOISE_ASSUMED) {
        return "Samples were assumed to be independent, so noise may be understated.";
    }
    return before == NOISE_REPEATS && after == NOISE_REPEATS
               ? "Noise was measured between repeats."
               : "Noise was measured within a run, which cannot show how runs differ.";
}
