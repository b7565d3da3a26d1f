#include "collector/stacks/live_stack.h"

#include <stdlib.h>
#include <sys/uio.h>

void live_stack_read(struct live_stack *stack, pid_t tid, uint64_t address, size_t size)
{
    ARRAY_RESERVE(stack->bytes, size);
    /* Unlike /proc/PID/mem, this copies once, needs no descriptor, and stops at guard pages. */
    struct iovec ours = {stack->bytes.items, size};
    struct iovec theirs = {(void *)address, size};
    ssize_t length = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
    stack->address = address;
    stack->bytes.count = length > 0 ? (size_t)length : 0;
}

struct stack_copy live_stack_from(const struct live_stack *stack, uint64_t address)
{
    uint64_t skipped = address - stack->address;
    if (skipped >= stack->bytes.count) {
        return (struct stack_copy){.address = address};
    }
    return (struct stack_copy){.address = address,
                               .bytes = stack->bytes.items + skipped,
                               .size = stack->bytes.count - skipped};
}

void live_stack_release(struct live_stack *stack)
{
    free(stack->bytes.items);
    *stack = (struct live_stack){0};
}
