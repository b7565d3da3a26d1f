/* A name, shortened to fit its box. analyzer/flame/viewer/label.js does the same for the boxes that
 * it draws. */
#pragma once

#include "model/base/text.h"

/* Replaces `label` with what fits of a clean name. Template arguments and parameters go first, then
 * scopes and packages from the left, and only then the end of the function's own name. */
void label_fit(struct text *label, const char *name, size_t columns);
