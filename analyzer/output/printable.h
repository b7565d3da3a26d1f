/* Escapes names for tables and prose. They come from files and processes that we do not trust, and
 * may hold any bytes. */
#pragma once

#include "model/base/text.h"

/* Appends the string as UTF-8 that cannot move a cursor, end a line or reorder text. Control
 * characters and bytes that are not UTF-8 are spelled "\xNN". */
void printable_add(struct text *text, const char *string);
