/* A profile as text, so that two can be compared in all that they hold. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

/* Appends it. Bytes outside printable ASCII are written as \xNN. */
void profile_text_add(const struct profile *profile, struct text *text);
