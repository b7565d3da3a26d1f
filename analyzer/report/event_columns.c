#include "analyzer/report/event_columns.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEWEST_FOR_A_RATIO = 100 /* samples */
};

static struct profile *view_of(const struct profile *profile, size_t event)
{
    struct profile *view = memory_new(1, sizeof *view);
    *view = *profile;
    view->events[0] = profile->events[event];
    view->rows.columns[0] = profile->rows.columns[event];
    view->event_count = 1;
    return view;
}

struct event_columns event_columns_make(const struct profile *const *inputs,
                                        const char *const *labels, size_t count, bool every_event)
{
    struct event_columns columns = {.input_count = count};
    for (size_t input = 0; input < count; input++) {
        const struct profile *profile = inputs[input];
        size_t events = every_event ? profile->event_count : 1;
        const char *label = count > 1 ? labels[input] : "";
        for (size_t event = 0; event < events; event++) {
            const char *name = events > 1 ? profile->events[event].name : "";
            ARRAY_PUSH(columns.profiles, event > 0 ? view_of(profile, event) : profile);
            ARRAY_PUSH(columns.labels,
                       string_format("%s%s%s", label, *label && *name ? " " : "", name));
            ARRAY_PUSH(columns.places, {input, event});
        }
    }
    return columns;
}

void event_columns_release(struct event_columns *columns)
{
    for (size_t i = 0; i < columns->places.count; i++) {
        if (columns->places.items[i].event > 0) {
            free((void *)columns->profiles.items[i]);
        }
        free(columns->labels.items[i]);
    }
    free(columns->profiles.items);
    free(columns->labels.items);
    free(columns->places.items);
}

size_t event_columns_instructions_for(const struct event_columns *columns, size_t column)
{
    const struct event *cycles = profile_event(columns->profiles.items[column]);
    for (size_t i = 0; i < columns->places.count; i++) {
        if (columns->places.items[i].input == columns->places.items[column].input &&
            event_gives_instructions_for(profile_event(columns->profiles.items[i]), cycles)) {
            return i;
        }
    }
    return SIZE_MAX;
}

double instructions_per_cycle(struct value instructions, struct value cycles)
{
    bool enough =
        instructions.samples >= FEWEST_FOR_A_RATIO && cycles.samples >= FEWEST_FOR_A_RATIO;
    return enough && cycles.weight > 0 ? (double)instructions.weight / (double)cycles.weight : NAN;
}

static void add_total(const struct profile *profile, struct text *line)
{
    const struct event *event = profile_event(profile);
    uint64_t weight = profile_total(profile).weight;
    if (event->unit.kind == UNIT_NANOSECONDS) {
        text_add_format(line, "%.3f s of %s", (double)weight / 1e9, event->name);
    } else if (event->unit.kind == UNIT_OTHER) {
        /* At a frequency, each sample's period is only the kernel's guess at the next. */
        text_add_format(line, "%s%s %s", event->frequency > 0 && weight > 0 ? "about " : "",
                        grouped(weight).digits, event->name);
    } else {
        text_add_format(line, "%s %s of %s", grouped(weight).digits, event->unit.name, event->name);
    }
}

void event_columns_add_totals(const struct event_columns *columns, size_t input, struct text *line)
{
    struct text ratios = {0};
    for (size_t i = 0; i < columns->places.count; i++) {
        const struct profile *profile = columns->profiles.items[i];
        if (columns->places.items[i].input != input) {
            continue;
        }
        if (columns->places.items[i].event == 0) {
            text_add_string(line, profile->quality.lost > 0 ? "In all, without the lost samples: "
                                                            : "In all: ");
        } else {
            text_add_string(line, "; ");
        }
        add_total(profile, line);
        size_t other = event_columns_instructions_for(columns, i);
        double ratio = other == SIZE_MAX
                           ? NAN
                           : instructions_per_cycle(profile_total(columns->profiles.items[other]),
                                                    profile_total(profile));
        if (!isnan(ratio)) {
            text_add_format(&ratios, "; %.2f %s for each cycle", ratio,
                            profile_event(columns->profiles.items[other])->name);
        }
    }
    text_add_format(line, "%s.", text_string(&ratios));
    text_release(&ratios);
}
