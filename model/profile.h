/* The profile: what every reader and the collector make, and every writer and report takes.
 *
 * Its tables may be read directly. They are changed only through these functions, which keep each
 * entry distinct. A `const char *` in a profile is never NULL, and is a literal or comes from
 * profile_keep. */
#pragma once

#include "model/event.h"
#include "model/facts.h"
#include "model/frame.h"
#include "model/row_table.h"
#include "model/time_log.h"

/* Stacks form a tree: a stack is a shorter one and one more frame. A parent's number is below its
 * children's, so one pass in either direction visits the tree in order. */
struct stack {
    uint32_t parent;
    uint32_t frame;
};

struct stack_value {
    uint32_t stack;
    struct value value;
};

enum {
    STACK_EMPTY = 0, /* the root; it has no frame */
};

/* What a file may hold, and so what may be written. docs/formats.md states both. */
enum {
    PROFILE_DEPTH_LIMIT = 100000,   /* frames in a stack */
    PROFILE_STACK_LIMIT = 32000000, /* frames in all stacks, with shared callers counted once */
};

enum answer {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES
};

/* How far to trust the profile. All zeros says that nothing is known. */
struct quality {
    bool knows_lost;      /* `lost` and `throttled` were counted */
    uint64_t lost;        /* of all events together */
    uint64_t throttled;   /* times that the kernel paused sampling */
    uint32_t known_flags; /* the row flags that the input can tell */
    enum answer kernel;   /* kernel stacks were recorded */
    bool lower_bounds;    /* narrow frames were left out, so shares are at least what is shown */
    /* Waits shorter than this were sampled, so their time is an estimate. 0 if all were counted. */
    uint64_t estimated_below_ns;
};

/* How it was recorded. 0 and "" say that it is not known. */
struct origin {
    const char *title;   /* what was profiled, such as "server (pids 811, 812)" */
    uint32_t whole_cpus; /* how many CPUs were sampled whole, idle time included */
    uint64_t start_unix_ns;
    uint64_t duration_ns;
    /* Of a part that --time kept: how far into the recording it starts. Its slices and its log
     * count from its own start, and users see times with this added. */
    uint64_t offset_ns;
    uint64_t cpu_time_ns; /* that the targets used while sampled */
};

struct profile {
    /* Each has its column in `rows`. The first is the one that graphs and reports count. */
    struct event events[EVENT_LIMIT];
    size_t event_count; /* at least 1 */
    struct origin origin;
    struct quality quality;
    struct facts facts;        /* about the host: see host_facts.h */
    ARRAY(const char *) notes; /* caveats, as sentences, that go wherever the trust line goes */

    struct string_set strings;
    ARRAY(struct frame) frames;
    ARRAY(struct stack) stacks;
    struct row_table rows;
    struct time_log log; /* empty where the input has no exact times */
    /* Of folded stacks, if the reader was asked to keep it: each line, in the order read. */
    ARRAY(struct stack_value) lines;

    ARRAY(uint32_t) first_frames;  /* by name: its first frame plus one, or 0 */
    struct hash_index frame_index; /* the others */
    struct hash_index stack_index;
};

struct profile *profile_new(void) NEVER_NULL;
void profile_free(struct profile *profile);

uint32_t profile_intern(struct profile *profile, const char *bytes, size_t length);
uint32_t profile_intern_string(struct profile *profile, const char *string);
/* A copy that lives as long as the profile. */
const char *profile_keep(struct profile *profile, const char *string);

static inline const char *profile_string(const struct profile *profile, uint32_t string)
{
    return profile->strings.strings.items[string].bytes;
}

uint32_t profile_frame(struct profile *profile, struct frame frame);
/* A frame that has only a name and a kind. */
uint32_t profile_named_frame(struct profile *profile, const char *name, enum frame_kind kind);
/* A function has a frame for each of its addresses. Work that depends only on a frame's name,
 * module and kind can be copied from this earlier frame, which has the same. Gives `frame` itself
 * if it is the first of its name, or differs from the first. */
size_t profile_first_alike(const struct profile *profile, size_t frame);
/* The stack in which `parent` calls `frame`. */
uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t frame);

/* The innermost frame of a stack that is not STACK_EMPTY. */
static inline const struct frame *profile_leaf(const struct profile *profile, uint32_t stack)
{
    return &profile->frames.items[profile->stacks.items[stack].frame];
}

/* Frame numbers; free `frames.items` when done. */
struct frame_list {
    ARRAY(uint32_t) frames;
};

/* The counted event, its value in a row, and its total. */
static inline const struct event *profile_event(const struct profile *profile)
{
    return &profile->events[0];
}

static inline struct value profile_value(const struct profile *profile, size_t row)
{
    return row_table_value(&profile->rows, row, 0);
}

static inline struct value profile_total(const struct profile *profile)
{
    return profile->rows.columns[0].total;
}

/* What an entry of its log adds to its row. */
static inline struct value profile_entry_value(const struct profile *profile,
                                               const struct log_entry *entry)
{
    bool weighs_samples = profile->events[entry->event].unit.kind == UNIT_SAMPLES;
    return (struct value){1, weighs_samples ? 1 : entry->weight};
}

/* Fails if the profile has grown past PROFILE_STACK_LIMIT. */
bool profile_check_size(const struct profile *profile, struct error *err);

/* row_table_add for the counted event, and profile_check_size. */
static inline bool profile_add(struct profile *profile, struct row row, struct value value,
                               struct error *err)
{
    return row_table_add(&profile->rows, row, 0, value, err) && profile_check_size(profile, err);
}

/* The counted event's value in the rows that have the flag. */
struct value profile_flagged(const struct profile *profile, enum row_flag flag);

/* Describes one of the events, or the next new one. Copies its strings. */
void profile_set_event(struct profile *profile, size_t number, struct event event);
/* Makes this event the counted one. It changes places with the first. */
void profile_count_event(struct profile *profile, size_t number);
/* Makes every weight its count of samples. */
void profile_weigh_by_samples(struct profile *profile);

/* Adds a note, unless it is there already. */
void profile_note(struct profile *profile, const char *format, ...) PRINTF_LIKE(2);
bool profile_has_note(const struct profile *profile, const char *note);
