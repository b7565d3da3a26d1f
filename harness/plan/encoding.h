/* A plan's bytes, however an editor saved them. */
#pragma once

#include "model/base/text.h"

/* Appends them as UTF-8 without byte order marks, and with plain spaces for no-break ones. A byte
 * that is not UTF-8 is taken as Latin-1. Fails on what is not text. */
bool encoding_to_utf8(struct text *text, const char *bytes, size_t length);
