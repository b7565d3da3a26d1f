/* Rebuilds a profile from the boxes of a flame graph. */
#pragma once

#include "analyzer/read/svg/drawing.h"

/* Adds the rows to `profile`, which must hold the strings of the boxes' frames. Reorders the boxes.
 */
bool drawing_rebuild(struct drawing *drawing, struct profile *profile, struct error *err);
