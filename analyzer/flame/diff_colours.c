#include "analyzer/flame/diff_colours.h"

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

void diff_colours_start(struct diff_colours *diff_colours, const struct profile *before,
                        const struct profile *after, const struct comparison *comparison)
{
    *diff_colours =
        (struct diff_colours){.before = before, .after = after, .comparison = comparison};
    /* If each side has one command, draw both under the later name. */
    const char *command = sampled_command(before) ? sampled_command(after) : NULL;
    const char **names = memory_new(before->frames.count, sizeof *names);
    diff_colours->before_names = names;
    for (size_t frame = 0; frame < before->frames.count; frame++) {
        enum frame_kind kind = before->frames.items[frame].kind;
        size_t first = profile_first_alike(before, frame);
        if (first < frame) {
            names[frame] = names[first];
        } else if (command && kind == FRAME_COMMAND) {
            names[frame] = command;
        } else {
            names[frame] = later_name(diff_colours, name_of(before, frame), kind == FRAME_KERNEL);
        }
    }

    /* A normal variable passes sqrt(2 ln(1/p)) deviations with a probability below p. */
    double paths = fmax(count_boxes(before), count_boxes(after));
    double variance = 1 / fmax(1, (double)profile_total(before).samples) +
                      1 / fmax(1, (double)profile_total(after).samples);
    diff_colours->usual_limit = sqrt(2 * log(paths / FALSE_ALARMS) * variance);
}

void diff_colours_release(struct diff_colours *diff_colours)
{
    free(diff_colours->before_names);
}

static double spread(double before, double after)
{
    double mean = (before + after) / 2;
    return sqrt(fmax(0, mean * (1 - mean)));
}

double diff_colours_limit(const struct diff_colours *diff_colours, const char *name, bool kernel)
{
    const struct change *change = comparison_find(diff_colours->comparison, name, kernel);
    if (!change || change->unavailable) {
        return change ? NAN : diff_colours->usual_limit;
    }
    double before = change->total.before / 100;
    double after = change->total.after / 100;
    double own_spread = spread(before, after);
    /* No part of so rare a function could pass even the usual limit. */
    bool rare = fmax(before, after) < diff_colours->usual_limit * spread(0, fmax(before, after));
    if (!(own_spread > 0) || (rare && !change->total.significant)) {
        return diff_colours->usual_limit;
    }
    double own = fabs(after - before) / own_spread;
    double limit = fmax(diff_colours->usual_limit, change->total.margin / 100 / own_spread);
    limit = change->total.significant ? fmin(limit, own / LEEWAY) : fmax(limit, own * LEEWAY);
    return fmin(limit, UNREACHABLE);
}

bool diff_colours_is_gone(const struct diff_colours *diff_colours, const struct box *box)
{
    return box->sides[1].weight == 0 &&
           !isnan(diff_colours_limit(diff_colours, box->name, box->kind == FRAME_KERNEL));
}

const char *diff_colours_basis(const struct diff_colours *diff_colours)
{
    enum noise_source before = diff_colours->comparison->before.noise;
    enum noise_source after = diff_colours->comparison->after.noise;
    if (before == NOISE_ASSUMED || after == NOISE_ASSUMED) {
        return "Samples were assumed to be independent, so noise may be understated.";
    }
    return before == NOISE_REPEATS && after == NOISE_REPEATS
               ? "Noise was measured between repeats."
               : "Noise was measured within a run, which cannot show how runs differ.";
}

const struct ramp *diff_colours_ramp(bool grew, bool negate)
{
    return grew != negate ? &RAMP_GREW : &RAMP_SHRANK;
}

uint32_t diff_colours_of_box(const struct diff_colours *diff_colours, const struct box *box,
                             bool negate)
{
    double before =
        (double)box->sides[0].weight / fmax(1, (double)profile_total(diff_colours->before).weight);
    double after =
        (double)box->sides[1].weight / fmax(1, (double)profile_total(diff_colours->after).weight);
    double change = fabs(after - before);
    double limit = diff_colours_limit(diff_colours, box->name, box->kind == FRAME_KERNEL);
    if (!(change > limit * spread(before, after))) {
        return COLOUR_NOISE;
    }
    return ramp_colour(diff_colours_ramp(after > before, negate),
                       (unsigned)(255 * change / fmax(before, after)));
}
