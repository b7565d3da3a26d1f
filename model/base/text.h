/* A growing run of bytes, and the spellings of numbers that messages share. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>
#include <stdint.h>

/* All zeros is empty. Once anything was added, a NUL follows the last byte. */
struct text {
    char *bytes;
    size_t length;
    size_t capacity;
};

void text_add(struct text *text, const void *bytes, size_t length);
void text_add_string(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_add_format(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* Keeps the first `length` bytes. */
void text_truncate(struct text *text, size_t length);
/* Never NULL. */
const char *text_string(const struct text *text);
void text_release(struct text *text);

struct number_text {
    char digits[32];
};

/* 9874 as "9,874". The result lives to the end of the statement: `grouped(n).digits`. */
struct number_text grouped(uint64_t number);

/* The edits, ignoring case, that turn one string into the other; for "did you mean". */
size_t edit_distance(const char *first, const char *second);
