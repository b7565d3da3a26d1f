#include "collector/unwind/unwinder.h"

#include "collector/unwind/frame_pointers.h"
#include "collector/unwind/frame_walk.h"
#include "collector/unwind/kernel_fp_chain.h"

#include <stdlib.h>

struct unwinder {
    struct rule_cache cache;
    struct libunwind_stepper *libunwind;
    bool reference;
    uint64_t hidden_callers;
};

struct unwinder *unwinder_new(const struct arch *arch, struct error *err)
{
    struct libunwind_stepper *libunwind = libunwind_stepper_new(arch, err);
    if (!libunwind) {
        return NULL;
    }
    struct unwinder *unwinder = memory_new(1, sizeof *unwinder);
    unwinder->cache.arch = arch;
    unwinder->libunwind = libunwind;
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (unwinder) {
        rule_cache_release(&unwinder->cache);
        libunwind_stepper_free(unwinder->libunwind);
        free(unwinder);
    }
}

void unwinder_keep_only(struct unwinder *unwinder, const bool *used)
{
    rule_cache_keep_only(&unwinder->cache, used);
}

const struct arch *unwinder_arch(const struct unwinder *unwinder)
{
    return unwinder->cache.arch;
}

void unwinder_become_reference(struct unwinder *unwinder)
{
    unwinder->reference = libunwind_can_step(unwinder->cache.arch);
}

static struct walk_context begin_walk(struct unwinder *unwinder, const struct address_space *space,
                                      const struct stack_copy *stack)
{
    rule_cache_tick(&unwinder->cache);
    return (struct walk_context){.arch = unwinder->cache.arch,
                                 .cache = &unwinder->cache,
                                 .libunwind = unwinder->libunwind,
                                 .reference = unwinder->reference,
                                 .space = space,
                                 .stack = stack};
}

/* A function that calls on another stack finds its own frame by the frame pointer. If that frame is
 * outside the copy, this moves the walk to it, where more memory can continue the walk. */
static bool move_to_distant_frame(struct walk_context *context, struct walk *walk)
{
    const struct site *site = site_of(context, walk);
    if (!site || site->rule.kind != RULE_COMPACT || site->rule.inferred || !site->rule.pushed ||
        site->rule.cfa.base != REGISTER_FRAME || !context->arch->keeps_frame_pointer(&site->rule) ||
        !register_is_known(&walk->registers, REGISTER_FRAME)) {
        return false;
    }
    uint64_t *values = walk->registers.values;
    uint64_t bottom =
        values[REGISTER_FRAME] + (uint64_t)site->rule.cfa.offset - site->rule.pushed_size;
    if (values[REGISTER_FRAME] - context->stack->address <= context->stack->size) {
        return false;
    }
    values[REGISTER_STACK] = bottom;
    return true;
}

enum unwind_end unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                              const struct stack_copy *stack, struct walk *walk,
                              struct call_chain *chain)
{
    struct walk_context context = begin_walk(unwinder, space, stack);
    struct registers sampled;
    registers_copy_for_call(&sampled, &walk->registers);
    enum unwind_end end = (stack->guide.step ? walk_guided : walk_copy)(&context, walk, chain);
    /* Frame pointers would go past a runtime's frames, and leave them without their names. */
    chain->needs_returns = end != UNWIND_COMPLETE && !stack->guide.step;
    if (chain->needs_returns && stack->return_count > 1 &&
        kernel_fp_chain_continue(&unwinder->cache, space, stack, &sampled, walk, chain)) {
        return UNWIND_COMPLETE;
    }
    return end != UNWIND_COMPLETE && move_to_distant_frame(&context, walk) ? UNWIND_OUT_OF_COPY
                                                                           : end;
}

enum unwind_end unwinder_follow(struct unwinder *unwinder, const struct address_space *space,
                                const struct stack_copy *stack, struct walk *walk,
                                struct call_chain *chain)
{
    struct walk_context context = begin_walk(unwinder, space, stack);
    context.by_pointers = true;
    struct registers sampled;
    registers_copy_for_call(&sampled, &walk->registers);
    if (walk_copy(&context, walk, chain) == UNWIND_COMPLETE) {
        return UNWIND_COMPLETE;
    }
    chain->needs_returns = true;
    bool has_registers = register_is_known(&sampled, REGISTER_STACK);
    size_t position =
        has_registers ? kernel_fp_chain_position(space, stack, &sampled, walk, chain) : 1;
    const struct site *site = site_of(&context, walk);
    if (!has_registers && site && take_link_register(context.arch, &site->rule, walk)) {
        site = site_of_caller(&context, walk);
        if (!site || site->hides_caller) {
            return UNWIND_NO_RULE;
        }
        ARRAY_PUSH(chain->frames, site_code_address(site));
    }
    bool hides_caller = site && site->hides_caller;
    if (position == 0 || position >= stack->return_count ||
        !pointer_chain_follow(&unwinder->cache, space, stack->returns + position,
                              stack->return_count - position, chain) ||
        (hides_caller && has_registers)) {
        return UNWIND_NO_RULE;
    }
    unwinder->hidden_callers += hides_caller;
    return UNWIND_COMPLETE;
}

bool unwinder_starts_thread(struct unwinder *unwinder, struct code_address caller)
{
    if (!caller.module) {
        return false;
    }
    struct site *site = rule_cache_find(&unwinder->cache, caller.module, caller.address + 1, true);
    return site_starts_thread(unwinder->cache.arch, site);
}

uint64_t unwinder_hidden_callers(const struct unwinder *unwinder)
{
    return unwinder->hidden_callers;
}
