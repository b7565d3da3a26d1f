/* One sample's stack: the kernel's call chain on top of the unwound user frames. */
#pragma once

#include "collector/stacks/process.h"
#include "collector/stacks/raw_stacks.h"
#include "collector/unwind/unwinder.h"

/* A recording by frame pointers takes the registers of arch_frame_pointer_mask(), and this much of
 * the stack: enough to get out of a function that sets no frame pointer. */
enum {
    FRAME_POINTER_COPY = 512
};

/* Reused from sample to sample. All zeros is fresh. */
struct sample_stack {
    const uint64_t *kernel; /* innermost first */
    size_t kernel_count;
    struct call_chain user;
    enum unwind_end end;
    struct walk walk;       /* where unwinding stopped */
    uint64_t stack_pointer; /* of the sample; 0 unless a copy of the stack was walked */
    bool in_guest;          /* its stack ends in MARKER_GUEST */
    bool from_interrupt;    /* it was unwound from there, and not from its precise instruction */
    bool stackless;         /* in the kernel, with no user stack to be seen */
    struct process_runtimes *runtimes;
    struct call_chain stitched;
    bool lacks_callers; /* the last whole stack that was pushed was cut by an interpreter */
};

void sample_stack_unwind(struct sample_stack *stack, struct unwinder *unwinder,
                         const struct thread *thread, const struct sample *sample);
/* The stack in which `callers` calls the user frames, then the kernel's. `user_count` is their
 * count, or 0 to leave them out. */
struct raw_stack sample_stack_push(struct sample_stack *stack, struct raw_stacks *stacks,
                                   struct raw_stack callers, size_t user_count);
/* The same, where `outer` continues the user frames from the one in which the walk stopped. */
struct raw_stack sample_stack_push_stitched(struct sample_stack *stack, struct raw_stacks *stacks,
                                            struct raw_stack callers,
                                            const struct call_chain *outer);
void sample_stack_release(struct sample_stack *stack);
