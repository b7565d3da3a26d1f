/* Reads the stack of a running thread, without stopping it. */
#pragma once

#include "collector/unwind/unwinder.h"

struct live_stack {
    uint64_t address;
    ARRAY(uint8_t) bytes;
};

/* Reads up to `size` bytes, as far as the memory is there. A page that the thread never touched
 * is mapped by being read, and no longer stops the kernel's copy. */
void live_stack_read(struct live_stack *stack, pid_t tid, uint64_t address, size_t size);
/* What was read from `address` up; empty if that is not part of it. */
struct stack_copy live_stack_from(const struct live_stack *stack, uint64_t address);
void live_stack_release(struct live_stack *stack);
