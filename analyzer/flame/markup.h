/* Writes users' bytes as XML text that any parser accepts and none takes for markup. */
#pragma once

#include "model/base/text.h"

#include <stdio.h>

/* Replaces `shown` with valid UTF-8: an ASCII control byte becomes its picture (U+2400 onward), and
 * what else cannot be shown, or would reorder the text around it, becomes U+FFFD. */
void markup_clean(struct text *shown, const char *bytes);
/* Writes clean text, escaped for an element or an attribute in double quotes. */
void markup_write_clean(const char *shown, FILE *stream);
/* Cleans, then writes. */
void markup_write(const char *bytes, FILE *stream);

/* The cells of a fixed-width font that clean text fills. */
size_t markup_columns(const char *shown, size_t length);
/* The bytes of the longest start of clean text that fills no more than `columns`. */
size_t markup_fitting(const char *shown, size_t columns);
/* The same, but ending at a space where there is one. */
size_t markup_fitting_words(const char *shown, size_t columns);
