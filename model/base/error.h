/* A failure, in words for the user: what went wrong, and what to do about it. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_position)                                                               \
    __attribute__((format(printf, (format_position), (format_position) + 1)))

struct error {
    char cause[1024];  /* lower case, no full stop */
    char remedy[1024]; /* whole sentences, on one line or several; may be empty */
};

/* Each returns false, so that a failing function can end with `return error_set(...)`. */

/* Replaces the cause and clears the remedy. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* As error_set, with ": " and the text of errno at the end. */
bool error_from_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
bool error_remedy(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts the caller's context, and ": ", before the cause. */
bool error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
