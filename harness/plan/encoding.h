/* Turns a plan's file into UTF-8, however an editor saved it. */
#pragma once

#include "model/base/text.h"

/* Appends the bytes as UTF-8 without byte order marks, and with plain spaces for no-break ones. A
 * byte that is not UTF-8 is taken as Latin-1. Fails on what is not text. */
bool encoding_to_utf8(struct text *text, const char *bytes, size_t length);
