/* What a language's runtime implements, and what it is given. Each has a folder here that fills in
 * one struct runtime, and a row in supported/supported.c.
 *
 * A target's memory is untrusted, and is read some milliseconds after the sample. Bound every walk,
 * check what can be checked, and end the stack rather than guess. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/runtime/runtime_frames.h"
#include "collector/runtime/runtime_notes.h"
#include "collector/runtime/target_memory.h"
#include "collector/unwind/guide.h"

struct python_capture;

/* One runtime in one process. It lasts from `open` to `close`. */
struct runtime_target {
    const struct arch *arch;
    pid_t pid;             /* in our namespace */
    struct module *module; /* the file that exports the marker */
    uint64_t bias;         /* added to one of its addresses, gives the address in the process */
    struct target_memory *memory;
    struct runtime_frames *frames; /* of the whole recording */
    struct runtime_notes *notes;   /* reach the profile with the process's next sample */
    struct python_capture *python; /* of the whole recording */
};

/* The user side of one sample. */
struct runtime_sample {
    pid_t tid;
    int cpu;
    uint64_t time_ns;
    bool whole;                        /* otherwise outer frames are missing */
    bool again;                        /* it has come before, cut, and is now stitched */
    const struct code_address *frames; /* innermost first */
    size_t frame_count;
};

struct runtime {
    const char *name; /* as notes have it */
    /* A file that defines one of these dynamic symbols holds the runtime. */
    const char *markers[2];

    /* Called when that file is mapped, which can be before the runtime has started, and for the
     * child of a fork. Returns the state that the others get, or NULL after noting why not.
     * A runtime without `open` only has its samples counted in a note. */
    void *(*open)(const struct runtime_target *target);
    void (*close)(void *state);

    /* Optional, for frames that are on the sampled stack: see unwind/guide.h. */
    enum guide_answer (*step)(void *state, struct guided_step *step);

    /* Optional, for frames that are kept elsewhere. Appends the sample's frames to the empty
     * `merged`, innermost first, with the runtime's own just before the native frame that runs
     * them. False leaves the sample as it was. */
    bool (*interpret)(void *state, const struct runtime_sample *sample, struct call_chain *merged);
};
