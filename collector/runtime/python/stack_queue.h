/* Holds the Python stacks that were read, until the samples that they belong to are unwound. */
#pragma once

#include "collector/bpf/python.h"
#include "model/base/memory.h"

struct cpu_stacks {
    ARRAY(struct python_stack *) stacks; /* oldest first; each only as long as its entries */
    size_t next;                         /* those before it are too old for the samples to come */
};

/* All zeros is empty. Times are the kernel's, outside any time namespace. */
struct stack_queue {
    ARRAY(struct cpu_stacks) cpus;
};

void stack_queue_release(struct stack_queue *queue);
/* Takes a copy of a struct python_stack of that size. */
void stack_queue_add(struct stack_queue *queue, const void *record, size_t size);
/* The stack of a sample, or NULL. It lasts until stack_queue_forget. Each CPU's samples are asked
 * for in the order of time. `stack_pointer` is 0 if unknown. */
const struct python_stack *stack_queue_find(struct stack_queue *queue, uint32_t cpu,
                                            uint64_t time_ns, uint64_t stack_pointer);
/* No sample from before this time is to come. */
void stack_queue_forget(struct stack_queue *queue, uint64_t time_ns);
