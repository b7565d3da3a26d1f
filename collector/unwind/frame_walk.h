/* Goes from frame to frame through one copy of a stack, choosing how to take each step. */
#pragma once

#include "collector/unwind/link_register.h"
#include "collector/unwind/rule_cache.h"

/* What stays the same through one walk. */
struct walk_context {
    const struct arch *arch;
    struct rule_cache *cache;
    struct libunwind_stepper *libunwind;
    bool reference; /* libunwind takes every step that it can */
    const struct address_space *space;
    const struct stack_copy *stack;
    unsigned signals; /* passed so far */
    bool by_pointers; /* end where a chain of frame pointers would, so that stacks share a root */
};

/* Both append the walk's frame and its callers, and leave the walk at the last. The second asks
 * the copy's guide about each frame first. */
enum unwind_end walk_copy(struct walk_context *context, struct walk *walk,
                          struct call_chain *chain);
enum unwind_end walk_guided(struct walk_context *context, struct walk *walk,
                            struct call_chain *chain);

static inline struct site *site_of(struct walk_context *context, const struct walk *walk)
{
    return rule_cache_find_mapped(context->cache, context->space,
                                  walk->registers.values[REGISTER_INSTRUCTION], walk->at_call);
}

static inline struct site *site_of_caller(struct walk_context *context, struct walk *caller)
{
    uint64_t *address = &caller->registers.values[REGISTER_INSTRUCTION];
    *address = strip_signature(context->arch, context->space, *address);
    return site_of(context, caller);
}
