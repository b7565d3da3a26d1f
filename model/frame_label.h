/* A frame as one piece of text, the way that folded stacks and flame graphs have it: "read_[k]". */
#pragma once

#include "model/base/span.h"
#include "model/base/text.h"
#include "model/profile.h"

#define KERNEL_SUFFIX "_[k]"
/* The samples of a flame graph whose outermost boxes were too narrow to draw. */
#define MARKER_NOT_DRAWN "[not drawn]"

/* Appends the label. It holds no `;` and no line break. */
void frame_label_add(const struct profile *profile, const struct frame *frame, struct text *label);
/* The frame that has this label. The name is taken as it is written. */
struct frame frame_label_parse(struct profile *profile, struct span label);

/* "python", "java", "javascript" or "interpreter", as KIND in the viewer's profile.js has them.
 * NULL for a kind that is no runtime's. */
const char *frame_runtime_word(enum frame_kind kind);
