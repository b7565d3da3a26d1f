#include "cli/event_flags.h"

#include "model/event_name.h"
#include "model/row_table.h"

#include <stdlib.h>

static const long LONGEST_PERIOD = 1000000000000;

static bool add_names(struct event_names *names, const char *list, struct error *err)
{
    for (struct span rest = span_of(list);; rest = span_after(rest, 1)) {
        struct span name = span_trim(event_name_take(&rest));
        if (name.length == 0) {
            error_set(err, "--event \"%s\" has an empty name", list);
            return error_remedy(err, "Write it like: --event cycles,instructions");
        }
        ARRAY_PUSH(names->names, string_format("%.*s", (int)name.length, name.bytes));
        if (rest.length == 0) {
            return true;
        }
    }
}

bool event_flags_read(struct record_options *options, struct event_names *names,
                      const struct arguments *arguments, struct error *err)
{
    long frequency = 0;
    long period = 0;
    if (!arguments_integer(arguments, "frequency", 1, INT32_MAX, &frequency, err) ||
        !arguments_integer(arguments, "period", 1, LONGEST_PERIOD, &period, err)) {
        return false;
    }
    if (frequency && period) {
        error_set(err, "--frequency and --period both say how often to sample");
        return error_remedy(err, "Leave one out.");
    }
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, "event") && !add_names(names, argument->value, err)) {
            return false;
        }
    }
    if (names->names.count > EVENT_LIMIT) {
        error_set(err, "%zu events are more than the %d that a profile holds", names->names.count,
                  EVENT_LIMIT);
        return error_remedy(err, "Make several recordings.");
    }
    options->frequency = (uint32_t)frequency;
    options->period = (uint64_t)period;
    options->events = (const char *const *)names->names.items;
    options->event_count = names->names.count;
    return true;
}

void event_names_release(struct event_names *names)
{
    for (size_t i = 0; i < names->names.count; i++) {
        free(names->names.items[i]);
    }
    free(names->names.items);
}
