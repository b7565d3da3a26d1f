/* The few known names that are nearest to one that was mistyped. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>

enum {
    NEAR_NAMES = 4
};

/* Set `typed`, and leave the rest zero. */
struct near_names {
    const char *typed;
    struct near_name {
        char name[160];
        size_t distance;
    } nearest[NEAR_NAMES];
    size_t count;
};

void near_names_consider(struct near_names *near, const char *name);
/* Sets the remedy to "Did you mean", or to `otherwise` if no name is near. Returns false. */
bool near_names_suggest(const struct near_names *near, const char *otherwise, struct error *err);
