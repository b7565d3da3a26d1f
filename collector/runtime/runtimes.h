/* Finds the runtimes of a live recording's processes, and puts their frames in its samples. */
#pragma once

#include "collector/elf/address_space.h"
#include "collector/runtime/runtime.h"

/* Set the first four, and leave the rest zero. */
struct runtimes {
    const struct runtime *const *table; /* of at most 31, and then NULL */
    const struct arch *arch;
    bool copies_stacks; /* otherwise samples have only the kernel's chain of frame pointers */
    struct python_capture *python;

    struct runtime_frames frames;
    struct runtime_notes notes;
    ARRAY(uint32_t) held; /* by module id: a bit for each runtime of the table, and SEARCHED */
    uint64_t batch;
    size_t stepping; /* open runtimes that have `step` */
};

/* The runtimes of one process. NULL stands for none. */
struct process_runtimes;

/* Free every process's runtimes first. */
void runtimes_release(struct runtimes *runtimes);
/* Forgets the modules whose ids are not `used`. */
void runtimes_keep_only(struct runtimes *runtimes, const bool *used);
/* Call before each batch of records. Returns in how many nanoseconds it wants the next call, or
 * UINT64_MAX. */
uint64_t runtimes_begin_batch(struct runtimes *runtimes);

/* Call for each executable mapping. Opens the runtimes that it holds, unless they are open. `tid`
 * is any live thread of the process. */
void runtimes_notice(struct runtimes *runtimes, struct process_runtimes **process, pid_t pid,
                     pid_t tid, const struct mapping *mapping);
void process_runtimes_free(struct process_runtimes *process);

/* Call these two around all the work on a sample. */
void process_runtimes_begin(struct process_runtimes *process, pid_t tid, int cpu, uint64_t time_ns);
void process_runtimes_end(struct process_runtimes *process);

/* For walks through the process's stacks. */
struct guide process_runtimes_guide(struct process_runtimes *process);
/* The sample's frames with those of interpreters among them: `chain` itself, or one that lasts
 * until the next call. The flags are those of struct runtime_sample. */
const struct call_chain *process_runtimes_interpret(struct process_runtimes *process,
                                                    const struct call_chain *chain, bool whole,
                                                    bool again);
