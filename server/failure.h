/* Why the server cannot start or go on, in words for the user. */
#pragma once

#include <stdbool.h>

struct failure {
    char cause[512];    /* lower case, no full stop */
    const char *remedy; /* whole sentences, or NULL */
};

/* Both return false, so that a failing function can end with `return failure_set(...)`. */
bool failure_set(struct failure *failure, const char *remedy, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* As failure_set, with ": " and the text of errno at the end of the cause. */
bool failure_from_errno(struct failure *failure, const char *remedy, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
