#include "collector/stacks/sample_stack.h"

#include "model/base/span.h"
#include "model/frame.h"

#include <stdlib.h>

/* How the names begin of the threads that the kernel runs in a process, and never in user mode. */
static const char *const KERNEL_WORKERS[] = {"iou-wrk-", "iou-sqp-", "vhost-", "kvm-nx-lpage-re"};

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

static bool has_registers(const struct sample *sample)
{
    return sample->asked_for_stack && sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE;
}

static struct walk first_frame(const struct arch *arch, const struct sample *sample,
                               struct addresses user)
{
    struct walk walk = {.registers.known = 1U << REGISTER_INSTRUCTION};
    if (!has_registers(sample)) {
        /* `perf record -g` takes the link register, where there is one. */
        if (sample->register_abi == PERF_SAMPLE_REGS_ABI_64) {
            arch_read_registers(arch, &walk.registers, sample->register_mask, sample->registers);
            walk.registers.known &= REGISTER_BIT(arch->link_register);
            walk.registers.known |= REGISTER_BIT(REGISTER_INSTRUCTION);
        }
        walk.registers.values[REGISTER_INSTRUCTION] = user.first[0];
        return walk;
    }
    arch_read_registers(arch, &walk.registers, sample->register_mask, sample->registers);
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_64) {
        walk.registers.known &= 1U << REGISTER_INSTRUCTION;
    }
    return walk;
}

static void unwind_user(struct sample_stack *stack, struct unwinder *unwinder,
                        const struct thread *thread, const struct sample *sample,
                        struct addresses user)
{
    const struct arch *arch = unwinder_arch(unwinder);
    stack->walk = first_frame(arch, sample, user);
    if (stack->from_interrupt && user.count > 0) {
        stack->walk.registers.values[REGISTER_INSTRUCTION] = user.first[0];
    }
    const struct address_space *space = &thread->process->space;
    const uint64_t *values = stack->walk.registers.values;
    /* Until exec returns, the registers are those of a program that is gone. */
    bool stale = thread->just_executed && !address_space_find(space, values[REGISTER_INSTRUCTION]);
    struct stack_copy copy = {.address = values[REGISTER_STACK],
                              .bytes = sample->stack,
                              .size = sample->stack_size,
                              .returns = user.first,
                              .return_count = user.count,
                              .guide = process_runtimes_guide(stack->runtimes)};
    if (sample->asked_for_stack && sample->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
        sample->register_mask != arch_frame_pointer_mask(arch)) {
        stack->stack_pointer = copy.address;
        stack->end = unwinder_walk(unwinder, space, &copy, &stack->walk, &stack->user);
    } else {
        stack->end = unwinder_follow(unwinder, space, &copy, &stack->walk, &stack->user);
    }
    if (sample->asked_for_stack && !has_registers(sample)) {
        stack->end = UNWIND_NO_RULE; /* nothing shows that the program keeps frame pointers */
    }
    bool unreadable = has_registers(sample) && sample->stack_size == 0;
    stack->stackless = sample->in_kernel && stack->end != UNWIND_COMPLETE && (unreadable || stale);
}

static bool has_user_side(const struct thread *thread)
{
    for (size_t i = 0; i < COUNT_OF(KERNEL_WORKERS); i++) {
        if (span_starts(span_of(thread->name), KERNEL_WORKERS[i])) {
            return false;
        }
    }
    return !address_space_is_empty(&thread->process->space);
}

void sample_stack_unwind(struct sample_stack *stack, struct unwinder *unwinder,
                         const struct thread *thread, const struct sample *sample)
{
    struct addresses kernel = chain_part(sample, (uint64_t)PERF_CONTEXT_KERNEL);
    struct addresses user = chain_part(sample, (uint64_t)PERF_CONTEXT_USER);
    struct addresses *sampled = sample->in_kernel ? &kernel : &user;
    bool is_precise = sample->precise && !sample->in_kernel && !sample->in_guest &&
                      has_registers(sample) && user.count > 0;
    if (sampled->count == 0 && !sample->in_guest) {
        *sampled = (struct addresses){&sample->address, 1};
    }
    /* The event came in user code, and only its interrupt in the kernel. */
    if (sample->skidded || is_precise) {
        kernel.count = 0;
    }
    *stack = (struct sample_stack){.kernel = kernel.first,
                                   .kernel_count = kernel.count,
                                   .in_guest = sample->in_guest,
                                   .from_interrupt = is_precise,
                                   .user = stack->user,
                                   .runtimes = thread->process->runtimes,
                                   .stitched = stack->stitched};
    stack->user.frames.count = 0;

    if (has_registers(sample) || user.count > 0) {
        unwind_user(stack, unwinder, thread, sample, user);
    } else if (sample->chain && !has_user_side(thread)) {
        stack->end = UNWIND_COMPLETE;
    } else {
        /* The user frames were not recorded, or else the kernel had no user registers to give: an
         * NMI came before the entry code had saved them, or the thread is exiting. */
        stack->end = UNWIND_NO_RULE;
        stack->stackless = sample->chain && !user.first;
    }
    /* The kernel stops at kernel.perf_event_max_stack, and what is missing is the outer part. */
    if (kernel.count == PERF_MAX_STACK_DEPTH) {
        stack->user.frames.count = 0;
        stack->end = UNWIND_NO_RULE;
        stack->stackless = false;
    }
}

static struct raw_stack push_chains(const struct sample_stack *stack, struct raw_stacks *stacks,
                                    struct raw_stack callers, const struct call_chain *user)
{
    struct raw_stack pushed =
        raw_stacks_push_user(stacks, callers, user->frames.items, user->frames.count);
    for (size_t i = stack->kernel_count; i-- > 0;) {
        pushed = raw_stacks_push(stacks, pushed, RAW_KERNEL, stack->kernel[i]);
    }
    return stack->in_guest ? raw_stacks_push_label(stacks, pushed, RAW_MARKER, MARKER_GUEST)
                           : pushed;
}

static struct raw_stack push_interpreted(struct sample_stack *stack, struct raw_stacks *stacks,
                                         struct raw_stack callers, const struct call_chain *user,
                                         bool whole)
{
    bool again = user == &stack->stitched;
    user = process_runtimes_interpret(stack->runtimes, user, whole, again);
    stack->lacks_callers = whole && user->lacks_callers;
    if (stack->lacks_callers) {
        callers = raw_stacks_push_label(stacks, callers, RAW_MARKER, MARKER_INCOMPLETE);
    }
    return push_chains(stack, stacks, callers, user);
}

struct raw_stack sample_stack_push(struct sample_stack *stack, struct raw_stacks *stacks,
                                   struct raw_stack callers, size_t user_count)
{
    if (user_count == 0) {
        return push_chains(stack, stacks, callers, &(struct call_chain){0});
    }
    return push_interpreted(stack, stacks, callers, &stack->user, stack->end == UNWIND_COMPLETE);
}

struct raw_stack sample_stack_push_stitched(struct sample_stack *stack, struct raw_stacks *stacks,
                                            struct raw_stack callers,
                                            const struct call_chain *outer)
{
    struct call_chain *whole = &stack->stitched;
    size_t inner = stack->user.last_step;
    whole->frames.count = inner + outer->frames.count;
    ARRAY_RESERVE(whole->frames, whole->frames.count);
    memcpy(whole->frames.items, stack->user.frames.items, inner * sizeof(struct code_address));
    memcpy(whole->frames.items + inner, outer->frames.items,
           outer->frames.count * sizeof(struct code_address));
    return push_interpreted(stack, stacks, callers, whole, true);
}

void sample_stack_release(struct sample_stack *stack)
{
    free(stack->user.frames.items);
    free(stack->stitched.frames.items);
}
