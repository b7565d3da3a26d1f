/* What a differential graph says of each box: grew, shrank, or stayed within noise. */
#pragma once

#include "analyzer/tree.h"
#include "analyzer/write/svg/palette.h"

struct contrast {
    const struct profile *before;
    const struct profile *after;
    const char **before_names; /* by frame: the name that the later profile has for it */
    ARRAY(const char *) notes;
    double limit;
};

void contrast_start(struct contrast *contrast, const struct profile *before,
                    const struct profile *after);
void contrast_release(struct contrast *contrast);

const struct ramp *contrast_ramp(bool grew, bool negate);
uint32_t contrast_colour(const struct contrast *contrast, const struct box *box, bool negate);
