#include "analyzer/flame/diff_colours.h"

#include "analyzer/diff/rows.h"
#include "analyzer/query/sampled.h"
#include "model/base/pair_set.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double FALSE_ALARMS = 0.05;
/* The comparison tests the mean of the repeats' shares, and the graph draws the share of their sum.
 * This factor covers the difference. */
static const double LEEWAY = 1.02;
static const double UNREACHABLE = 1e9;
/* By so much, a machine's speed differs from one run to the next. */
static const double USUAL_DRIFT = 0.05;

static const char *name_of(const struct profile *profile, size_t frame)
{
    return profile_string(profile, profile->frames.items[frame].name);
}

static bool has_name(const struct profile *profile, const char *name)
{
    uint32_t unused = 0;
    return string_set_find(&profile->strings, name, strlen(name), &unused);
}

/* The name to draw an earlier function under. If it is gone from the later profile, and an alias or
 * clone of it is new there, that one's; otherwise its own. */
static const char *later_name(const struct diff_colours *diff_colours, const char *name,
                              bool kernel)
{
    const struct change *change = comparison_find(diff_colours->comparison, name, kernel);
    if (!change || has_name(diff_colours->after, name)) {
        return name;
    }
    for (size_t i = 0; i < change->matched.names.count; i++) {
        const char *other = change->matched.names.items[i];
        if (has_name(diff_colours->after, other) && !has_name(diff_colours->before, other)) {
            return other;
        }
    }
    return name;
}

/* The boxes that the profile's graph would have at any width, with the root. Stacks that differ
 * only in addresses or lines are one box, and so one chance of a false alarm. */
static double count_boxes(const struct profile *profile)
{
    uint32_t *frames_of_name = memory_new(profile->strings.strings.count, sizeof *frames_of_name);
    for (size_t frame = 0; frame < profile->frames.count; frame++) {
        frames_of_name[profile->frames.items[frame].name]++;
    }
    bool *sampled = sampled_stacks(profile);
    /* Until its path meets a name with several frames, a stack is a box of its own. From there
     * on, boxes are told apart by their parent and symbol, and numbered after the stacks. */
    size_t *box_of = memory_new(profile->stacks.count, sizeof *box_of);
    struct pair_set shared = {0};
    size_t own = 1;
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        if (!sampled[stack]) {
            continue;
        }
        const struct frame *leaf = profile_leaf(profile, stack);
        size_t parent = box_of[profile->stacks.items[stack].parent];
        if (parent < profile->stacks.count && frames_of_name[leaf->name] == 1) {
            box_of[stack] = stack;
            own++;
        } else {
            uint64_t symbol = hash_join(leaf->name, leaf->kind == FRAME_KERNEL);
            box_of[stack] = profile->stacks.count + pair_set_add(&shared, parent, symbol);
        }
    }
    size_t count = own + shared.pairs.count;
    pair_set_release(&shared);
    free(box_of);
    free(sampled);
    free(frames_of_name);
    return (double)count;
}

static void name_earlier_frames(struct diff_colours *diff_colours)
{
    const struct profile *before = diff_colours->before;
    const char **names = memory_new(before->frames.count, sizeof *names);
    diff_colours->before_names = names;
    for (size_t frame = 0; frame < before->frames.count; frame++) {
        enum frame_kind kind = before->frames.items[frame].kind;
        size_t first = profile_first_alike(before, frame);
        if (first < frame) {
            names[frame] = names[first];
        } else if (diff_colours->command && kind == FRAME_COMMAND) {
            names[frame] = diff_colours->command;
        } else {
            names[frame] = later_name(diff_colours, name_of(before, frame), kind == FRAME_KERNEL);
        }
    }
}

/* What each side's shares are multiplied by. The larger is 1. */
static double scale(const struct diff_colours *diff_colours, enum diff_measure measure, int side)
{
    const double *seconds = diff_colours->seconds;
    return measure == BY_TIME ? seconds[side] / fmax(seconds[0], seconds[1]) : 1;
}

void diff_colours_start(struct diff_colours *diff_colours, const struct profile *before,
                        const struct profile *after, const struct comparison *comparison)
{
    const double *requests = comparison->times.mean_requests;
    *diff_colours = (struct diff_colours){
        .before = before,
        .after = after,
        .comparison = comparison,
        .command = sampled_command(before) ? sampled_command(after) : NULL,
        .measure = diff_knows_time(comparison) ? BY_TIME : BY_SHARE,
        .seconds = {comparison->before.whole_time_ns / 1e9 / requests[0],
                    comparison->after.whole_time_ns / 1e9 / requests[1]},
        .whole = {.samples_before = comparison->before.samples,
                  .samples_after = comparison->after.samples,
                  .total = {.before = 100, .after = 100, .margin = INFINITY},
                  /* That verdict is on busy time, and a root may hold idle time too. */
                  .time.significant =
                      comparison->times.cpu.significant && isnan(comparison->after.busy_percent)},
    };
    name_earlier_frames(diff_colours);

    /* A normal variable passes sqrt(2 ln(1/p)) deviations with a probability below p. */
    double paths = fmax(count_boxes(before), count_boxes(after));
    for (enum diff_measure measure = BY_SHARE; measure <= diff_colours->measure; measure++) {
        double variance =
            scale(diff_colours, measure, 0) / fmax(1, (double)profile_total(before).samples) +
            scale(diff_colours, measure, 1) / fmax(1, (double)profile_total(after).samples);
        diff_colours->usual_limits[measure] = sqrt(2 * log(paths / FALSE_ALARMS) * variance);
    }
}

void diff_colours_release(struct diff_colours *diff_colours)
{
    free(diff_colours->before_names);
}

const struct change *diff_colours_find(const struct diff_colours *diff_colours, const char *name,
                                       bool kernel)
{
    const struct change *change = comparison_find(diff_colours->comparison, name, kernel);
    bool renamed_command = change && change->unavailable && !kernel && diff_colours->command &&
                           strcmp(name, diff_colours->command) == 0;
    return renamed_command ? &diff_colours->whole : change;
}

/* Two shares, as a measure sees them. */
struct step {
    double before;
    double after;
    double size;
    double spread;
};

static struct step step_of(const struct diff_colours *diff_colours, enum diff_measure measure,
                           double before_share, double after_share)
{
    double before = before_share * scale(diff_colours, measure, 0);
    double after = after_share * scale(diff_colours, measure, 1);
    double mean = (before + after) / 2;
    double variance = measure == BY_TIME ? mean : mean * (1 - mean);
    return (struct step){before, after, fabs(after - before), sqrt(fmax(0, variance))};
}

/* The change in a function's time that sampling, or the machine's speed, could explain. */
static double time_noise(const struct diff_colours *diff_colours, const struct shift *share,
                         struct step time)
{
    double before = share->before / 100;
    double after = share->after / 100;
    double margin = isfinite(share->margin)
                        ? share->margin / 100
                        : diff_colours->usual_limits[BY_SHARE] *
                              step_of(diff_colours, BY_SHARE, before, after).spread;
    double samples =
        fmin((double)diff_colours->whole.samples_before, (double)diff_colours->whole.samples_after);
    return fmax(margin * (time.before + time.after) / (before + after),
                (USUAL_DRIFT + 2 / samples) * fmax(time.before, time.after));
}

double diff_colours_limit(const struct diff_colours *diff_colours, const struct change *change,
                          enum diff_measure measure)
{
    double usual = diff_colours->usual_limits[measure];
    if (!change || change->unavailable) {
        return change ? NAN : usual;
    }
    struct step step =
        step_of(diff_colours, measure, change->total.before / 100, change->total.after / 100);
    double noise = change->total.margin / 100;
    bool significant = change->total.significant;
    if (measure == BY_TIME) {
        noise = time_noise(diff_colours, &change->total, step);
        significant = diff_colours->comparison->times.function_obstacle ? step.size > noise
                                                                        : change->time.significant;
    }
    /* No part of so rare a function could pass even the usual limit. */
    double larger = fmax(step.before, step.after);
    bool rare = larger < usual * sqrt(larger / 2 * (1 - larger / 2));
    if (!(step.spread > 0) || (rare && !significant)) {
        return usual;
    }
    double own = step.size / step.spread;
    double limit = fmax(usual, noise / step.spread);
    return fmin(significant ? fmin(limit, own / LEEWAY) : fmax(limit, own * LEEWAY), UNREACHABLE);
}

bool diff_colours_vanished(const struct change *change)
{
    return change && change_outcome(change) == OUTCOME_SHRANK && change->samples_after == 0;
}

bool diff_colours_appeared(const struct change *change)
{
    return change && change_outcome(change) == OUTCOME_GREW && change->samples_before == 0;
}

static const struct change *change_of_box(const struct diff_colours *diff_colours,
                                          const struct box *box)
{
    return box->depth == 0 ? &diff_colours->whole
                           : diff_colours_find(diff_colours, box->name, box->kind == FRAME_KERNEL);
}

bool diff_colours_is_gone(const struct diff_colours *diff_colours, const struct box *box)
{
    return diff_colours_vanished(change_of_box(diff_colours, box));
}

const struct ramp *diff_colours_ramp(bool grew, bool negate)
{
    return grew != negate ? &RAMP_GREW : &RAMP_SHRANK;
}

uint32_t diff_colours_of_box(const struct diff_colours *diff_colours, const struct box *box,
                             bool negate)
{
    const struct change *change = change_of_box(diff_colours, box);
    /* With callees at the root, a box may hold nothing but stand-ins. */
    if (box_value(box, 0).weight == 0 && box_value(box, 1).weight == 0) {
        return COLOUR_NOISE;
    }
    if (diff_colours_vanished(change) || diff_colours_appeared(change)) {
        return diff_colours_ramp(diff_colours_appeared(change), negate)->to;
    }
    double before = (double)box_value(box, 0).weight /
                    fmax(1, (double)profile_total(diff_colours->before).weight);
    double after = (double)box_value(box, 1).weight /
                   fmax(1, (double)profile_total(diff_colours->after).weight);
    struct step step = step_of(diff_colours, diff_colours->measure, before, after);
    double limit = diff_colours_limit(diff_colours, change, diff_colours->measure);
    if (!(step.size > limit * step.spread)) {
        return COLOUR_NOISE;
    }
    return ramp_colour(diff_colours_ramp(step.after > step.before, negate),
                       (unsigned)(255 * (step.size / fmax(step.before, step.after))));
}
