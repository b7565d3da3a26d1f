#include "server/date.h"

void date_set(struct date *date, time_t second)
{
    if (date->second == second && date->text[0]) {
        return;
    }
    /* The server never leaves the C locale, whose names are those that HTTP wants. */
    struct tm parts;
    strftime(date->text, sizeof date->text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&second, &parts));
    date->second = second;
}
