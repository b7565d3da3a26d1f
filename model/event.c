#include "model/event.h"

#include "model/base/memory.h"
#include "model/event_name.h"

#include <strings.h>

static const struct kind {
    const char *word;
    bool time; /* its shares are shares of time */
    bool clock;
    bool wait;
    const char *names[8]; /* as perf, libpfm4 and pprof spell the events of this kind */
} KINDS[] = {
    [EVENT_UNKNOWN] = {"unknown", .time = true, .names = {""}},
    [EVENT_CLOCK] = {"clock", .time = true, .clock = true, .names = {"cpu-clock", "task-clock"}},
    [EVENT_RUNTIME_CLOCK] = {"runtime-clock", .time = true, .clock = true, .names = {"cpu"}},
    [EVENT_CYCLES] = {"cycles", .time = true,
                      .names = {"cycles", "cpu-cycles", "ref-cycles", "cpu_cycles",
                                "unhalted_core_cycles", "unhalted_reference_cycles"}},
    [EVENT_OFF_CPU] = {"off-cpu", .time = true, .wait = true},
    [EVENT_WALL] = {"wall", .time = true, .wait = true},
    [EVENT_INSTRUCTIONS] = {"instructions",
                            .names = {"instructions", "inst_retired", "inst_retired.any",
                                      "instructions_retired", "retired_instructions"}},
    [EVENT_OTHER] = {"other"},
};

static const char *const UNIT_NAMES[UNIT_OTHER] = {
    [UNIT_SAMPLES] = "samples",
    [UNIT_NANOSECONDS] = "nanoseconds",
    [UNIT_MICROSECONDS] = "microseconds",
};

struct event event_unknown(void)
{
    return (struct event){.name = "", .unit = unit_named("samples")};
}

static bool precedes_terms(char byte)
{
    return byte != '/' && byte != ',';
}

enum event_kind event_kind_named(const char *name)
{
    struct span with_terms = event_name_parse(span_of(name)).base;
    struct span base = span_take(&with_terms, precedes_terms);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        for (const char *const *known = KINDS[kind].names; *known; known++) {
            if (strlen(*known) == base.length &&
                strncasecmp(*known, base.bytes, base.length) == 0) {
                return (enum event_kind)kind;
            }
        }
    }
    return EVENT_OTHER;
}

struct unit unit_named(const char *name)
{
    struct unit unit = {UNIT_SAMPLES, name};
    while (unit.kind < UNIT_OTHER && strcmp(name, UNIT_NAMES[unit.kind]) != 0) {
        unit.kind++;
    }
    return unit;
}

const char *event_kind_word(enum event_kind kind)
{
    return KINDS[kind].word;
}

enum event_kind event_kind_of_word(const char *word)
{
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        if (strcmp(word, KINDS[kind].word) == 0) {
            return (enum event_kind)kind;
        }
    }
    return EVENT_OTHER;
}

bool event_may_measure_time(const struct event *event)
{
    return KINDS[event->kind].time;
}

bool event_is_clock(const struct event *event)
{
    return KINDS[event->kind].clock;
}

bool event_is_wait(const struct event *event)
{
    return KINDS[event->kind].wait;
}

bool event_is_wall(const struct event *event)
{
    return event->kind == EVENT_WALL;
}

/* 1 for user mode, 2 for the kernel, and 3 for both. */
static int modes_of(const struct event *event)
{
    struct span modifiers = event_name_parse(span_of(event->name)).modifiers;
    int modes = (span_find(modifiers, "u") ? 1 : 0) | (span_find(modifiers, "k") ? 2 : 0);
    return modes ? modes : 3;
}

bool event_gives_instructions_for(const struct event *instructions, const struct event *cycles)
{
    /* Reference cycles come at a fixed rate, whatever the core's speed. */
    return instructions->kind == EVENT_INSTRUCTIONS && cycles->kind == EVENT_CYCLES &&
           !strcasestr(cycles->name, "ref") && modes_of(instructions) == modes_of(cycles);
}

bool event_same(const struct event *one, const struct event *other)
{
    if (event_is_wait(one) || event_is_wait(other)) {
        return one->kind == other->kind;
    }
    return (event_is_clock(one) && event_is_clock(other)) ||
           span_equal(event_name_parse(span_of(one->name)).base,
                      event_name_parse(span_of(other->name)).base);
}

uint64_t event_amount(const struct event *event, struct value value)
{
    return event_is_wait(event) ? value.weight : value.samples;
}

const char *event_time_title(const struct event *event)
{
    return event_is_wall(event) ? "Wall" : event_is_wait(event) ? "Off-CPU" : "CPU";
}

const char *event_time_key(const struct event *event)
{
    return event_is_wall(event) ? "wall" : event_is_wait(event) ? "off_cpu" : "cpu";
}
