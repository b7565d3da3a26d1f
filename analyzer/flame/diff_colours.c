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
static const char *later_name(const struct contrast *contrast, const char *name, bool kernel)
{
    const struct change *change = comparison_find(contrast->comparison, name, kernel);
    if (!change || has_name(contrast->after, name)) {
        return name;
    }
    for (size_t i = 0; i < change->matched.names.count; i++) {
        const char *other = change->matched.names.items[i];
        if (has_name(contrast->after, other) && !has_name(contrast->before, other)) {
            return other;
        }
    }
    return name;
}

void contrast_start(struct contrast *contrast, const struct profile *before,
                    const struct profile *after, const struct comparison *comparison)
{
    *contrast = (struct contrast){.before = before, .after = after, .comparison = comparison};
    /* Two builds saved under two names are still one program. */
    const char *command = only_command(before) ? only_command(after) : NULL;
    contrast->before_names = memory_new(before->frames.count, sizeof *contrast->before_names);
    for (size_t frame = 0; frame < before->frames.count; frame++) {
        enum frame_kind kind = before->frames.items[frame].kind;
        contrast->before_names[frame] =
            command && kind == FRAME_COMMAND
                ? command
                : later_name(contrast, name_of(before, frame), kind == FRAME_KERNEL);
    }

    /* A normal variable passes sqrt(2 ln(1/p)) deviations with a probability below p. */
    double paths = fmax((double)before->stacks.count, (double)after->stacks.count);
    double variance = 1 / fmax(1, (double)before->samples) + 1 / fmax(1, (double)after->samples);
    contrast->usual_limit = sqrt(2 * log(paths / FALSE_ALARMS) * variance);
}

void contrast_release(struct contrast *contrast)
{
    free(contrast->before_names);
}

static double spread(double before, double after)
{
    double mean = (before + after) / 2;
    return sqrt(fmax(0, mean * (1 - mean)));
}

double contrast_limit(const struct contrast *contrast, const char *name, bool kernel)
{
    const struct change *change = comparison_find(contrast->comparison, name, kernel);
    if (!change || change->unavailable) {
        return change ? NAN : contrast->usual_limit;
    }
    double before = change->total.before / 100;
    double after = change->total.after / 100;
    double own_spread = spread(before, after);
    /* No part of so rare a function could pass even the usual limit. */
    bool rare = fmax(before, after) < contrast->usual_limit * spread(0, fmax(before, after));
    if (!(own_spread > 0) || (rare && !change->total.significant)) {
        return contrast->usual_limit;
    }
    double own = fabs(after - before) / own_spread;
    double limit = fmax(contrast->usual_limit, change->total.margin / 100 / own_spread);
    limit = change->total.significant ? fmin(limit, own / LEEWAY) : fmax(limit, own * LEEWAY);
    return fmin(limit, UNREACHABLE);
}

bool contrast_is_gone(const struct contrast *contrast, const struct box *box)
{
    return box->sides[1].weight == 0 &&
           !isnan(contrast_limit(contrast, box->name, box->kind == FRAME_KERNEL));
}

const char *contrast_basis(const struct contrast *contrast)
{
    enum noise_source before = contrast->comparison->before.noise;
    enum noise_source after = contrast->comparison->after.noise;
    if (before == NOISE_ASSUMED || after == NOISE_ASSUMED) {
        return "Samples were assumed to be independent, so noise may be understated.";
    }
    return before == NOISE_REPEATS && after == NOISE_REPEATS
               ? "Noise was measured between repeats."
               : "Noise was measured within a run, which cannot show how runs differ.";
}

const struct ramp *contrast_ramp(bool grew, bool negate)
{
    return grew != negate ? &RAMP_GREW : &RAMP_SHRANK;
}

uint32_t contrast_colour(const struct contrast *contrast, const struct box *box, bool negate)
{
    double before = (double)box->sides[0].weight / fmax(1, (double)contrast->before->weight);
    double after = (double)box->sides[1].weight / fmax(1, (double)contrast->after->weight);
    double change = fabs(after - before);
    double limit = contrast_limit(contrast, box->name, box->kind == FRAME_KERNEL);
    if (!(change > limit * spread(before, after))) {
        return COLOUR_NOISE;
    }
    return ramp_colour(contrast_ramp(after > before, negate),
                       (unsigned)(255 * change / fmax(before, after)));
}
