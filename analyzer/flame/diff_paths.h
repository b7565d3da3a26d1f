/* Matches the call paths of two profiles across frames that only one of them has there.
 *
 * As in a diff of text, both the removed frames and the inserted ones are drawn, and what follows
 * is drawn once. So a stack takes on the other side's frames as stand-ins, which give a box its
 * width and count in no figure. */
#pragma once

#include "model/profile.h"

/* A stand-in's module. The viewer's profile.js has it too. */
#define STAND_IN_MODULE "[stand-in]"

struct path_source {
    const struct profile *sides[2];
    const char *const *before_names; /* by frame: the name to draw it under */
    bool keeps_boxes_pure;           /* no box may mix one side's frames with its stand-ins */
    bool unmatched;                  /* only gives the names */
};

/* Makes the two profiles to draw, with only the stacks and their values. The caller frees them. */
void diff_paths_match(const struct path_source *source, struct profile *drawn[2]);
