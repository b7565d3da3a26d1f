#include "analyzer/flame/diff_colours.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double FALSE_ALARMS = 0.05;
/* The mean share of repeats, which was judged, is not quite the share of their sum, which is
 * drawn. */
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

/* NULL unless all of the profile's commands have one name. */
static const char *only_command(const struct profile *profile)
{
    const char *only = NULL;
    for (size_t frame = 0; frame < profile->frames.count; frame++) {
        if (profile->frames.items[frame].kind == FRAME_COMMAND) {
            if (only && only != name_of(profile, frame)) {
                return NULL;
            }
            only = name_of(profile, frame);
        }
    }
    return only;
}

/* A name that went, for an alias or clone of it that came. */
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

void diff_colours_start(struct diff_colours *diff_colours, const struct profile *before,
                        const struct profile *after, const struct comparison *comparison)
{
    *diff_colours =
        (struct diff_colours){.before = before, .after = after, .comparison = comparison};
    /* Two builds saved under two names are still one program. */
    const char *command = only_command(before) ? only_command(after) : NULL;
    diff_colours->before_names =
        memory_new(before->frames.count, sizeof *diff_colours->before_names);
    for (size_t frame = 0; frame < before->frames.count; frame++) {
        enum frame_kind kind = before->frames.items[frame].kind;
        diff_colours->before_names[frame] =
            command && kind == FRAME_COMMAND
                ? command
                : later_name(diff_colours, name_of(before, frame), kind == FRAME_KERNEL);
    }

    /* A normal variable passes sqrt(2 ln(1/p)) deviations with a probability below p. */
    double paths = fmax((double)before->stacks.count, (double)after->stacks.count);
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
