/* Turns one sample's registers and stack copy into the addresses of its frames. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/elf/address_space.h"
#include "collector/unwind/walk.h"
#include "model/base/error.h"

struct unwinder;

/* For the stacks of one processor, which need not be the one that we run on. */
struct unwinder *unwinder_new(const struct arch *arch, struct error *err);
void unwinder_free(struct unwinder *unwinder);
const struct arch *unwinder_arch(const struct unwinder *unwinder);
/* Forgets the modules whose ids are not `used`. */
void unwinder_keep_only(struct unwinder *unwinder, const bool *used);

/* For tests: from now on, libunwind takes every step that .eh_frame covers. */
void unwinder_become_reference(struct unwinder *unwinder);

/* Appends the frame that the walk stands in, then its callers, and leaves the walk at the last.
 * To go on after UNWIND_OUT_OF_COPY, shorten the chain to its `last_step` and call again with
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
/* Whether a caller's frame is the C library's call of `main`, or of a thread's function. */
bool unwinder_starts_thread(struct unwinder *unwinder, struct code_address caller);
/* How many whole stacks have lacked such a caller, for want of registers. */
uint64_t unwinder_hidden_callers(const struct unwinder *unwinder);
