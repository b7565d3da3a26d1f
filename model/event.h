/* What a profile's samples were taken on, and what their weights measure. */
#pragma once

#include "model/value.h"

#include <stdbool.h>

/* To add a kind, add its row to KINDS in event.c. */
enum event_kind {
    EVENT_UNKNOWN,       /* the input does not say */
    EVENT_CLOCK,         /* the kernel's CPU timer, which also ticks on an idle CPU */
    EVENT_RUNTIME_CLOCK, /* a program's own CPU timer: kernel time goes to the calling code */
    EVENT_CYCLES,        /* CPU time, at a rate that varies */
    EVENT_OFF_CPU,       /* a sample is a wait, and its weight is how long that lasted */
    EVENT_WALL,          /* waits and samples of CPU time together: see thread_state.h */
    EVENT_INSTRUCTIONS,  /* those that the processor completed */
    EVENT_OTHER,         /* anything that is not time: page faults, cache misses, bytes */
};

enum unit_kind {
    UNIT_SAMPLES, /* every weight equals its count of samples */
    UNIT_NANOSECONDS,
    UNIT_MICROSECONDS,
    UNIT_OTHER,
};

struct unit {
    enum unit_kind kind;
    const char *name; /* "samples", "nanoseconds", "cycles", "bytes"... */
};

/* It does not own its strings. */
struct event {
    const char *name; /* to show, and to match --event against; "" if not known */
    enum event_kind kind;
    struct unit unit;   /* of weights */
    uint32_t frequency; /* samples a second that were asked for; 0 if not known */
};

/* An event of which nothing is known. */
struct event event_unknown(void);
/* For inputs that tell only the name, in any of perf's spellings. */
enum event_kind event_kind_named(const char *name);
struct unit unit_named(const char *name);

/* The kind's word in the stored form. */
const char *event_kind_word(enum event_kind kind);
/* EVENT_OTHER for a word that only a later release knows. */
enum event_kind event_kind_of_word(const char *word);

/* Its shares are shares of time, or nothing says otherwise. */
bool event_may_measure_time(const struct event *event);
/* Samples come at even steps of CPU time. */
bool event_is_clock(const struct event *event);
/* Samples are or include waits, whose lengths differ by orders of magnitude. */
bool event_is_wait(const struct event *event);
/* Time on the CPU is counted beside the waits. */
bool event_is_wall(const struct event *event);
/* Whether the one's count over the other's is instructions for each cycle, in the same modes. */
bool event_gives_instructions_for(const struct event *instructions, const struct event *cycles);
/* Whether the two events' samples can be added up. */
bool event_same(const struct event *one, const struct event *other);

/* What a graph's titles and folded stacks count: the time of waits, and otherwise samples. */
uint64_t event_amount(const struct event *event, struct value value);
/* The time that the event's shares are of, in a heading ("CPU") and in a key ("cpu"). */
const char *event_time_title(const struct event *event);
const char *event_time_key(const struct event *event);
