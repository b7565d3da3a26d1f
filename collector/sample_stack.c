#include "collector/sample_stack.h"

#include <stdlib.h>

struct addresses {
    const uint64_t *first;
    size_t count;
};

static struct addresses chain_part(const struct sample *sample, uint64_t context)
{
    size_t at = 0;
    while (at < sample->chain_length && sample->chain[at] != context) {
        at++;
    }
    if (at == sample->chain_length) {
        return (struct addresses){0};
    }
    struct addresses part = {.first = sample->chain + ++at};
    while (at + part.count < sample->chain_length &&
           part.first[part.count] < (uint64_t)PERF_CONTEXT_MAX) {
        part.count++;
    }
    return part;
}

static void walk_copy(struct sample_stack *stack, struct unwinder *unwinder,
                      const struct thread *thread, const struct sample *sample)
{
    stack->walk = (struct walk){0};
    struct registers *registers = &stack->walk.registers;
    arch_read_registers(registers, sample->register_mask, sample->registers);
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_64) {
        registers->known &= 1U << REGISTER_INSTRUCTION;
    }
    stack->stack_pointer = registers->values[REGISTER_STACK];
    struct addresses returns = chain_part(sample, (uint64_t)PERF_CONTEXT_USER);
    struct stack_copy copy = {.address = stack->stack_pointer,
                              .bytes = sample->stack,
                              .size = sample->stack_size,
                              .returns = returns.first,
                              .return_count = returns.count};
    const struct address_space *space = &thread->process->space;
    stack->end = unwinder_walk(unwinder, space, &copy, &stack->walk, &stack->user);

    /* Until exec returns, the registers are those of a program that is gone. */
    bool stale = thread->just_executed &&
                 !address_space_find(space, registers->values[REGISTER_INSTRUCTION]);
    stack->stackless =
        sample->in_kernel && stack->end != UNWIND_COMPLETE && (sample->stack_size == 0 || stale);
}

static void follow_chain(struct sample_stack *stack, struct unwinder *unwinder,
                         const struct thread *thread, struct addresses user)
{
    stack->end = UNWIND_NO_RULE;
    for (size_t i = 0; i < user.count && stack->end != UNWIND_COMPLETE; i++) {
        uint64_t address = user.first[i] - (i > 0 ? 1 : 0);
        const struct mapping *mapping = address_space_find(&thread->process->space, address);
        if (!mapping && i > 0) {
            return; /* not a return address: the frame pointer held something else */
        }
        struct code_address code = {0};
        if (mapping) {
            code = (struct code_address){mapping->module, address - mapping->bias};
        }
        ARRAY_PUSH(stack->user.frames, code);
        if (mapping && unwinder_is_outermost(unwinder, code)) {
            stack->end = UNWIND_COMPLETE;
        }
    }
}

void sample_stack_unwind(struct sample_stack *stack, struct unwinder *unwinder,
                         const struct thread *thread, const struct sample *sample)
{
    struct addresses kernel = chain_part(sample, (uint64_t)PERF_CONTEXT_KERNEL);
    struct addresses user = chain_part(sample, (uint64_t)PERF_CONTEXT_USER);
    struct addresses *sampled = sample->in_kernel ? &kernel : &user;
    if (sampled->count == 0) {
        *sampled = (struct addresses){&sample->address, 1};
    }
    *stack = (struct sample_stack){
        .kernel = kernel.first, .kernel_count = kernel.count, .user = stack->user};
    stack->user.frames.count = 0;

    if (sample->asked_for_stack && sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE) {
        walk_copy(stack, unwinder, thread, sample);
    } else if (user.count > 0) {
        follow_chain(stack, unwinder, thread, user);
    } else {
        /* A kernel thread, unless no stacks were recorded at all. */
        stack->end = sample->chain ? UNWIND_COMPLETE : UNWIND_NO_RULE;
    }
    /* The kernel stops at kernel.perf_event_max_stack, and what is missing is the outer part. */
    if (kernel.count == PERF_MAX_STACK_DEPTH) {
        stack->user.frames.count = 0;
        stack->end = UNWIND_NO_RULE;
        stack->stackless = false;
    }
}

uint32_t sample_stack_steps(const struct sample_stack *stack, struct tally *tally, uint32_t parent,
                            size_t user_count)
{
    uint32_t steps = tally_user_steps(tally, parent, stack->user.frames.items, user_count);
    for (size_t i = stack->kernel_count; i-- > 0;) {
        steps = tally_step(tally, steps, STEP_KERNEL, stack->kernel[i]);
    }
    return steps;
}

void sample_stack_release(struct sample_stack *stack)
{
    free(stack->user.frames.items);
}
