#include "server/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool failure_set(struct failure *failure, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->cause, sizeof failure->cause, format, arguments);
    va_end(arguments);
    failure->remedy = remedy;
    return false;
}

bool failure_from_errno(struct failure *failure, const char *remedy, const char *format, ...)
{
    int number = errno;
    char action[sizeof failure->cause];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    if (number == EMFILE) {
        remedy = "Raise the limit with ulimit -n, or start fewer --workers.";
    }
    return failure_set(failure, remedy, "%s: %s", action, strerror(number));
}
