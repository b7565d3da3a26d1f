/* The value of the Date field, formatted once a second. */
#pragma once

#include <time.h>

/* All zeros is a date that has not been set. */
struct date {
    time_t second;
    char text[sizeof "Sun, 06 Nov 1994 08:49:37 GMT"];
};

void date_set(struct date *date, time_t second);
