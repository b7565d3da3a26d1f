/* Unwinds a thread that is off the CPU, from its live stack and without stopping it. The caller
 * must check afterwards that the thread did not run meanwhile. */
#pragma once

#include "collector/stacks/stack_builder.h"
#include "collector/waits/lost_frame_pointer.h"

struct blocked_thread {
    pid_t pid;
    pid_t tid;
    uint64_t register_abi;     /* as in a sample */
    uint64_t register_mask;    /* those that are known, by perf's numbers */
    const uint64_t *registers; /* indexed by those numbers */
    const uint64_t *chain;     /* the kernel's frames, after PERF_CONTEXT_KERNEL */
    size_t chain_length;
    bool may_have_moved; /* so its stack is not read */
};

/* The sample has no time and no weight. */
struct unwound_sample blocked_stack_unwind(struct stack_builder *builder,
                                           const struct blocked_thread *thread);
/* The same from what /proc tells, which is only the instruction and the stack pointer. It does its
 * own checking. False if the thread ran, or we may not look. */
bool blocked_stack_from_procfs(struct stack_builder *builder, struct frame_pointer_search *search,
                               pid_t pid, pid_t tid, struct unwound_sample *sample);
