/* Turns one sample's registers and stack copy into the addresses of its frames. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/elf/address_space.h"
#include "model/base/error.h"

struct unwinder;

enum unwind_end {
    UNWIND_COMPLETE,    /* reached the thread's outermost frame */
    UNWIND_OUT_OF_COPY, /* the next frame lies beyond the copied stack */
    UNWIND_NO_RULE,     /* no unwind table or frame pointer covers the address */
    UNWIND_DAMAGED,     /* the rules led somewhere that no frame can be */
};

/* Memory of the target. */
struct stack_copy {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    /* Optional: the user part of the kernel's call chain, which starts with the sampled
     * instruction. It continues the walk outside the copy, through code known to keep frame
     * pointers. Give it only with the sample's own registers. */
    const uint64_t *returns;
    size_t return_count;
};

/* An address inside an instruction: for a return address, one has been taken off. */
struct code_address {
    struct module *module; /* NULL outside every mapping */
    uint64_t address;      /* the module's own */
};

/* A walk up one stack. It can be copied, and taken up again with more memory. */
struct walk {
    struct registers registers; /* of the last frame found */
    bool at_call;               /* its instruction pointer is a return address */
    bool loose_stack; /* its stack pointer follows from a callee's frame pointer, and may be off */
};

/* Innermost first. */
struct call_chain {
    ARRAY(struct code_address) frames;
};

/* For the stacks of one processor, which need not be the one that we run on. */
struct unwinder *unwinder_new(const struct arch *arch, struct error *err);
void unwinder_free(struct unwinder *unwinder);
const struct arch *unwinder_arch(const struct unwinder *unwinder);

/* For tests: from now on, libunwind takes every step that .eh_frame covers. */
void unwinder_become_reference(struct unwinder *unwinder);

/* Appends the frame that the walk stands in, then its callers, and leaves the walk at the last.
 * To go on after UNWIND_OUT_OF_COPY, drop that last frame from the chain and call again with
 * a copy that starts at the walk's stack pointer. */
enum unwind_end unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                              const struct stack_copy *stack, struct walk *walk,
                              struct call_chain *chain);

/* As unwinder_walk, for a stack that the kernel followed by frame pointers. The walk may know
 * nothing but the sampled instruction. With registers and a short copy, it also finds the callers
 * that frame pointers pass over when the sampled function has not set one. */
enum unwind_end unwinder_follow(struct unwinder *unwinder, const struct address_space *space,
                                const struct stack_copy *stack, struct walk *walk,
                                struct call_chain *chain);
/* How many whole stacks have lacked such a caller, for want of registers. */
uint64_t unwinder_hidden_callers(const struct unwinder *unwinder);
