#include "collector/runtime/python/stack_queue.h"

#include <stdlib.h>
#include <string.h>

/* The kernel stamps a sample just before it runs our program, or in older versions just after. */
static const uint64_t FARTHEST_NS = 400 * UINT64_C(1000);

void stack_queue_release(struct stack_queue *queue)
{
    stack_queue_forget(queue, UINT64_MAX);
    for (size_t i = 0; i < queue->cpus.count; i++) {
        free(queue->cpus.items[i].stacks.items);
    }
    free(queue->cpus.items);
    *queue = (struct stack_queue){0};
}

void stack_queue_add(struct stack_queue *queue, const void *record, size_t size)
{
    struct python_stack *stack = memcpy(memory_resize(NULL, size, 1), record, size);
    while (queue->cpus.count <= stack->cpu) {
        ARRAY_PUSH(queue->cpus, (struct cpu_stacks){0});
    }
    ARRAY_PUSH(queue->cpus.items[stack->cpu].stacks, stack);
}

static void pass_older(struct cpu_stacks *cpu, uint64_t time_ns)
{
    while (cpu->next < cpu->stacks.count &&
           cpu->stacks.items[cpu->next]->end_ns + FARTHEST_NS < time_ns) {
        cpu->next++;
    }
}

static uint64_t distance_ns(const struct python_stack *stack, uint64_t time_ns)
{
    if (time_ns < stack->begin_ns) {
        return stack->begin_ns - time_ns;
    }
    return time_ns > stack->end_ns ? time_ns - stack->end_ns : 0;
}

const struct python_stack *stack_queue_find(struct stack_queue *queue, uint32_t cpu,
                                            uint64_t time_ns, uint64_t stack_pointer)
{
    if (cpu >= queue->cpus.count) {
        return NULL;
    }
    struct cpu_stacks *own = &queue->cpus.items[cpu];
    pass_older(own, time_ns);
    const struct python_stack *nearest = NULL;
    for (size_t i = own->next; i < own->stacks.count; i++) {
        const struct python_stack *stack = own->stacks.items[i];
        uint64_t distance = distance_ns(stack, time_ns);
        if (distance > (nearest ? distance_ns(nearest, time_ns) : FARTHEST_NS)) {
            break;
        }
        bool same_thread = !stack_pointer || stack->stack_pointer == stack_pointer;
        if (stack->stack_pointer ? same_thread : distance == 0) {
            nearest = stack;
        }
    }
    return nearest;
}

void stack_queue_forget(struct stack_queue *queue, uint64_t time_ns)
{
    for (size_t at = 0; at < queue->cpus.count; at++) {
        struct cpu_stacks *cpu = &queue->cpus.items[at];
        pass_older(cpu, time_ns);
        for (size_t i = 0; i < cpu->stacks.count; i++) {
            if (i < cpu->next) {
                free(cpu->stacks.items[i]);
            } else {
                cpu->stacks.items[i - cpu->next] = cpu->stacks.items[i];
            }
        }
        cpu->stacks.count -= cpu->next;
        cpu->next = 0;
    }
}
