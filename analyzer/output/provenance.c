#include "analyzer/output/provenance.h"

#include "model/host_facts.h"

#include <time.h>

struct time_text time_of_day(uint64_t unix_ns)
{
    struct time_text shown = {""};
    struct tm parts;
    tzset();
    if (localtime_r(&(time_t){(time_t)(unix_ns / 1000000000)}, &parts)) {
        strftime(shown.text, sizeof shown.text, "%F %T %Z", &parts);
    }
    return shown;
}

void provenance_line(const struct profile *profile, struct text *line)
{
    const char *host = facts_get(&profile->facts, FACT_HOST_NAME);
    if (!host || profile->origin.start_unix_ns == 0) {
        return;
    }
    double seconds = (double)profile->origin.duration_ns / 1e9;
    text_add_format(line, "Recorded on %s from %s for %.*f s", host,
                    time_of_day(profile->origin.start_unix_ns).text, seconds < 10, seconds);
    const char *lead = ", with ";
    for (size_t i = 0; i < profile->facts.count; i++) {
        const char *name = fact_name_under(&profile->facts.items[i], FACT_LABEL);
        if (name) {
            text_add_format(line, "%s%s=%s", lead, name, profile->facts.items[i].value);
            lead = ", ";
        }
    }
}
