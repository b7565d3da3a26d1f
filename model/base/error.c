#include "model/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_to_cause(struct error *err, const char *detail)
{
    size_t length = strlen(err->cause);
    snprintf(err->cause + length, sizeof err->cause - length, ": %s", detail);
}

bool error_set(struct error *err, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(err->cause, sizeof err->cause, format, values);
    va_end(values);
    err->remedy[0] = '\0';
    return false;
}

bool error_from_errno(struct error *err, const char *format, ...)
{
    int number = errno;
    va_list values;
    va_start(values, format);
    vsnprintf(err->cause, sizeof err->cause, format, values);
    va_end(values);
    append_to_cause(err, strerror(number));
    err->remedy[0] = '\0';
    errno = number;
    return false;
}

bool error_remedy(struct error *err, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(err->remedy, sizeof err->remedy, format, values);
    va_end(values);
    return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
    char inner[sizeof err->cause];
    memcpy(inner, err->cause, sizeof inner);
    va_list values;
    va_start(values, format);
    vsnprintf(err->cause, sizeof err->cause, format, values);
    va_end(values);
    append_to_cause(err, inner);
    return false;
}
