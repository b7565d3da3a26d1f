#include "cli/time_words.h"

#include "collector/host/clock.h"
#include "model/base/memory.h"
#include "model/base/span.h"

#include <stdlib.h>

static const double LONGEST_SECONDS = 1e9;

bool duration_parse(const char *text, uint64_t *duration_ns)
{
    static const char units[] = "smhd";
    static const double seconds_in[] = {1, 60, 3600, 86400};
    double seconds = 0;
    do {
        char *end = NULL;
        double number = is_digit(*text) ? strtod(text, &end) : 0;
        const char *unit = end && *end ? strchr(units, *end) : NULL;
        if (!unit) {
            return false;
        }
        seconds += number * seconds_in[unit - units];
        text = end + 1;
    } while (*text);
    *duration_ns = seconds < LONGEST_SECONDS ? (uint64_t)(seconds * 1e9) : 0;
    return seconds < LONGEST_SECONDS;
}

static bool parse_as(const char *text, const char *form, time_t now, int days_ago, time_t *moment)
{
    struct tm parts;
    localtime_r(&now, &parts);
    parts.tm_mday -= days_ago;
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    parts.tm_isdst = -1;
    const char *end = strptime(text, form, &parts);
    *moment = end && !*end ? mktime(&parts) : -1;
    return *moment > 0;
}

bool moment_parse(const char *text, uint64_t now_ns, uint64_t *unix_ns)
{
    static const char *const forms[] = {"%H:%M", "%T",       "%F",   "%F %H:%M",
                                        "%F %T", "%FT%H:%M", "%FT%T"};
    uint64_t ago_ns = 0;
    if (duration_parse(text, &ago_ns)) {
        *unix_ns = now_ns - ago_ns;
        return ago_ns < now_ns;
    }
    time_t now = (time_t)(now_ns / SECOND_NS);
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        time_t moment = 0;
        if (parse_as(text, forms[i], now, 0, &moment) &&
            (moment <= now || parse_as(text, forms[i], now, 1, &moment))) {
            *unix_ns = (uint64_t)moment * SECOND_NS;
            return true;
        }
    }
    return false;
}
