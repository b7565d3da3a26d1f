#include "analyzer/write/svg/contrast.h"

#include <math.h>
#include <stdlib.h>

void contrast_start(struct contrast *contrast, const struct profile *before,
                    const struct profile *after)
{
    *contrast = (struct contrast){.before = before, .after = after};
    double tests = (double)(before->stacks.count + after->stacks.count);
    contrast->limit = sqrt(2 * log(tests / 0.05)) *
                      sqrt(1 / (double)before->samples + 1 / (double)after->samples);
    ARRAY_PUSH(contrast->notes, "Samples were assumed to be independent.");
}

void contrast_release(struct contrast *contrast)
{
    free(contrast->before_names);
    free(contrast->notes.items);
}

const struct ramp *contrast_ramp(bool grew, bool negate)
{
    return grew != negate ? &RAMP_GREW : &RAMP_SHRANK;
}

uint32_t contrast_colour(const struct contrast *contrast, const struct box *box, bool negate)
{
    double before = (double)box->sides[0].weight / (double)contrast->before->weight;
    double after = (double)box->sides[1].weight / (double)contrast->after->weight;
    double mean = (before + after) / 2;
    double change = fabs(after - before);
    if (!(change > contrast->limit * sqrt(mean * (1 - mean)))) {
        return COLOUR_NOISE;
    }
    return ramp_colour(contrast_ramp(after > before, negate),
                       (unsigned)(255 * change / fmax(before, after)));
}
