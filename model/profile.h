/* The profile: what every reader and the collector make, and every writer and report takes.
 *
 * Its tables may be read directly. They are changed only through these functions, which keep each
 * entry distinct. A `const char *` in a profile is never NULL, and is a literal or comes from
 * profile_keep. */
#pragma once

#include "model/base/error.h"
#include "model/base/hash_index.h"
#include "model/base/memory.h"
#include "model/base/string_set.h"

enum frame_kind {
    FRAME_USER,
    FRAME_KERNEL,
    FRAME_COMMAND, /* the thread's name, at the root, where the input tells */
    FRAME_MARKER,  /* one of the MARKER_ names: not code */
};

#define MARKER_INCOMPLETE "[incomplete]" /* follows the command of a cut stack */
#define MARKER_PREEMPTED "[preempted]"   /* off-CPU: ends the stack of a runnable thread */
#define MARKER_ALREADY_BLOCKED "[already blocked]" /* off-CPU: the wait began before sampling */
#define NAME_UNKNOWN "[unknown]"                   /* an address in no known file */

/* Strings are numbers from profile_intern; 0 is the empty string. Two frames are the same symbol
 * when their names are equal and both or neither are FRAME_KERNEL. */
struct frame {
    uint32_t name;   /* as shown, without "_[k]" */
    uint32_t module; /* the file's path; "[kernel]" or "[MODULE]" in the kernel */
    uint32_t file;
    uint32_t line; /* of the sampled instruction, or of the call; 0 if unknown */
    enum frame_kind kind;
    bool inlined; /* into the frame before it */
};

/* Stacks form a tree: a stack is a shorter one and one more frame. A parent's number is below its
 * children's, so one pass in either direction visits the tree in order. */
struct stack {
    uint32_t parent;
    uint32_t frame;
};

enum {
    STACK_EMPTY = 0, /* the root; it has no frame */
    NO_CPU = -1,
    SLICE_LIMIT = 128, /* a row's slice is below this */
};

enum row_flag {
    ROW_INCOMPLETE = 1, /* did not reach the thread's start */
    ROW_STITCHED = 2,   /* the outer frames were read from the live process */
    ROW_UNKNOWN = 4,    /* holds an address in no known file */
};

struct row {
    uint32_t stack;
    int32_t pid; /* 0 if unknown, and for the idle task */
    int32_t tid;
    int32_t cpu;
    uint32_t slice; /* covers from slice * slice_ns after the start */
    uint32_t flags;
    uint64_t samples;
    uint64_t weight; /* in the profile's unit; equals `samples` where the input has no weights */
};

enum answer {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES
};

/* How far to trust the profile. All zeros says that nothing is known. */
struct quality {
    bool knows_lost; /* `lost` and `throttled` were counted */
    uint64_t lost;
    uint64_t throttled;   /* times that the kernel paused sampling */
    uint32_t known_flags; /* the row flags that the input can tell */
    enum answer kernel;   /* kernel stacks were recorded */
    bool lower_bounds;    /* narrow frames were left out, so shares are at least what is shown */
};

/* How it was recorded. 0 and "" say that it is not known. */
struct origin {
    const char *title; /* what was profiled, such as "server (pids 811, 812)" */
    const char *event;
    const char *unit; /* of weights: "samples", "nanoseconds", "microseconds", "cycles"... */
    bool off_cpu;     /* weights are microseconds blocked */
    uint32_t frequency;
    uint32_t whole_cpus; /* how many CPUs were sampled whole, idle time included */
    uint64_t start_unix_ns;
    uint64_t duration_ns;
    uint64_t cpu_time_ns; /* that the targets used while sampled */
};

/* Something about the host, or a counter's change during the recording. */
struct fact {
    const char *key;
    const char *value;
};

struct profile {
    struct origin origin;
    struct quality quality;
    ARRAY(struct fact) facts;
    ARRAY(const char *) notes; /* caveats, as sentences, that go wherever the trust line goes */

    struct string_set strings;
    ARRAY(struct frame) frames;
    ARRAY(struct stack) stacks;
    ARRAY(struct row) rows;
    uint64_t samples; /* over all rows */
    uint64_t weight;
    uint64_t slice_ns; /* 0 where samples have no times */

    ARRAY(uint32_t) first_frames;  /* by name: its first frame plus one, or 0 */
    struct hash_index frame_index; /* the others */
    struct hash_index stack_index;
    ARRAY(uint32_t) first_rows; /* by stack, likewise */
    struct hash_index row_index;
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

/* Replaces the list with the stack's frames, from the root to the leaf. */
void profile_list_frames(const struct profile *profile, uint32_t stack, struct frame_list *list);

/* The slice of a time since the start. Merges the slices in pairs when the time lies beyond the
 * last, so use the result before the next call. */
uint32_t profile_slice(struct profile *profile, uint64_t elapsed_ns);
/* Adds to the row that differs only in samples and weight, or starts it. Fails, changing nothing,
 * when a total would pass 2^63 - 1, the most that pprof holds. */
bool profile_add(struct profile *profile, struct row row, struct error *err);
/* Makes every row's weight its count of samples. */
void profile_weigh_by_samples(struct profile *profile);
/* The samples in rows that have the flag. */
uint64_t profile_flagged(const struct profile *profile, enum row_flag flag);

/* Replaces the key's value, if it has one. */
void profile_set_fact(struct profile *profile, const char *key, const char *value);
/* NULL if there is none. */
const char *profile_fact(const struct profile *profile, const char *key);
/* Adds a note, unless it is there already. */
void profile_note(struct profile *profile, const char *format, ...) PRINTF_LIKE(2);
