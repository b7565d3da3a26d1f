#include "collector/unwind/frame_pointers.h"
#include "collector/unwind/kernel_fp_chain.h"

#include <stdlib.h>

enum {
    SIGNAL_LIMIT = 64,       /* handlers in one stack; more is a loop */
    LARGEST_FRAME = 1 << 24, /* a frame pointer that is further away is some other value */
};

struct unwinder {
    const struct arch *arch;
    struct site_cache cache;
    struct libunwind_stepper *general;
    bool reference;
    uint64_t hidden_callers;
};

/* What one walk goes through. */
struct route {
    struct unwinder *unwinder;
    const struct address_space *space;
    const struct stack_copy *stack;
    unsigned signals; /* passed so far */
    bool by_pointers; /* it ends where a chain of frame pointers would, so that all have one root */
};

struct unwinder *unwinder_new(const struct arch *arch, struct error *err)
{
    struct libunwind_stepper *general = libunwind_stepper_new(err);
    if (!general) {
        return NULL;
    }
    struct unwinder *unwinder = memory_new(1, sizeof *unwinder);
    unwinder->arch = arch;
    unwinder->general = general;
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (unwinder) {
        site_cache_release(&unwinder->cache);
        libunwind_stepper_free(unwinder->general);
        free(unwinder);
    }
}

const struct arch *unwinder_arch(const struct unwinder *unwinder)
{
    return unwinder->arch;
}

void unwinder_become_reference(struct unwinder *unwinder)
{
    unwinder->reference = true;
}

static struct site *site_of(struct route *route, const struct walk *walk)
{
    return site_cache_find_mapped(&route->unwinder->cache, route->space,
                                  walk->registers.values[REGISTER_INSTRUCTION], walk->at_call);
}

/* A rule that came from no table counts only if it leads up the stack, to just after a call. */
static struct unwind_step try_rule(struct route *route, const struct rule *rule,
                                   const struct walk *walk, struct walk *caller)
{
    const uint64_t *values = walk->registers.values;
    uint64_t distance =
        values[rule->frame.base] + (uint64_t)rule->frame.offset - values[REGISTER_STACK];
    if (rule->kind != RULE_COMPACT || distance == 0 || distance > LARGEST_FRAME ||
        distance % ARCH_WORD != 0) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    struct unwind_step step = rule_apply(rule, route->stack, walk, caller);
    if (!step.found) {
        return step.end == UNWIND_OUT_OF_COPY ? step : STEP_ENDS(UNWIND_NO_RULE);
    }
    struct site *site = site_of(route, caller);
    caller->loose_stack = rule->frame_pointer;
    return site && site_is_returned_to(site) ? step : STEP_ENDS(UNWIND_NO_RULE);
}

/* Compilers that run in the process keep frame pointers, or can be told to. */
static struct unwind_step step_generated(struct route *route, struct rule inferred,
                                         const struct walk *walk, struct walk *caller)
{
    struct rule by_pointer = rule_of_frame_pointer();
    const struct rule *first = walk->loose_stack ? &by_pointer : &inferred;
    struct unwind_step step = try_rule(route, first, walk, caller);
    if (!step.found && step.end == UNWIND_NO_RULE) {
        step = try_rule(route, walk->loose_stack ? &inferred : &by_pointer, walk, caller);
    }
    return step;
}

static struct unwind_step step_libunwind(struct route *route, const struct site *site,
                                         const struct walk *walk, struct walk *caller)
{
    struct tables *tables = site_cache_tables(&route->unwinder->cache, site->module);
    uint64_t bias = walk->registers.values[REGISTER_INSTRUCTION] - site->address;
    return libunwind_step(route->unwinder->general, tables_libunwind(tables), bias,
                          site->rule.kind == RULE_SIGNAL, route->stack, walk, caller);
}

static bool is_new_thread(const struct walk *walk)
{
    return walk->registers.known >> REGISTER_RESULT & 1 &&
           walk->registers.values[REGISTER_RESULT] == 0;
}

static struct unwind_step step_from(struct route *route, const struct site *site,
                                    const struct walk *walk, struct walk *caller)
{
    if (route->unwinder->reference &&
        tables_have_eh_frame(site_cache_tables(&route->unwinder->cache, site->module),
                             site->address - site->at_call)) {
        return step_libunwind(route, site, walk, caller);
    }
    if (site->generated && site->rule.kind <= RULE_COMPACT) {
        return step_generated(route, site->rule, walk, caller);
    }
    if (site->rule.inferred) {
        struct rule rule = site->rule; /* looking up the caller can move the site */
        return try_rule(route, &rule, walk, caller);
    }
    switch (site->rule.kind) {
    case RULE_COMPACT:
        return rule_apply(&site->rule, route->stack, walk, caller);
    case RULE_LIBUNWIND:
        return step_libunwind(route, site, walk, caller);
    case RULE_SIGNAL:
        return rule_apply_signal(route->stack, walk, caller);
    case RULE_CLONE_RETURN:
        return is_new_thread(walk) ? STEP_ENDS(UNWIND_COMPLETE)
                                   : rule_apply(&site->rule, route->stack, walk, caller);
    case RULE_OUTERMOST:
        return STEP_ENDS(UNWIND_COMPLETE);
    default:
        return STEP_ENDS(UNWIND_NO_RULE);
    }
}

/* Makes sure that every walk ends: each caller lies further up the copy, but for the few that a
 * signal interrupted, and an innermost frame that holds its return address in a register. */
static struct unwind_step check_progress(struct route *route, const struct walk *walk,
                                         const struct walk *caller)
{
    if (!caller->at_call) {
        return ++route->signals > SIGNAL_LIMIT ? STEP_ENDS(UNWIND_DAMAGED) : STEP_FOUND;
    }
    uint64_t before = walk->registers.values[REGISTER_STACK];
    uint64_t after = caller->registers.values[REGISTER_STACK];
    if (after < before || (walk->at_call && after - before < ARCH_WORD)) {
        return STEP_ENDS(UNWIND_DAMAGED);
    }
    if (walk->at_call && after - route->stack->address > route->stack->size) {
        return STEP_ENDS(UNWIND_OUT_OF_COPY);
    }
    return STEP_FOUND;
}

static enum unwind_end walk_copy(struct route *route, struct walk *walk, struct call_chain *chain)
{
    struct site *site = site_of(route, walk);
    if (!site) {
        uint64_t address = walk->registers.values[REGISTER_INSTRUCTION] - walk->at_call;
        ARRAY_PUSH(chain->frames, (struct code_address){.address = address});
        return UNWIND_NO_RULE;
    }
    for (;;) {
        ARRAY_PUSH(chain->frames, site_code_address(site));
        if (route->by_pointers && site_ends_pointer_chain(site)) {
            return UNWIND_COMPLETE;
        }
        if (!(walk->registers.known >> REGISTER_STACK & 1)) {
            return UNWIND_NO_RULE;
        }
        struct walk caller;
        struct unwind_step step = step_from(route, site, walk, &caller);
        if (step.found) {
            step = check_progress(route, walk, &caller);
        }
        if (!step.found) {
            return step.end;
        }
        site = site_of(route, &caller);
        if (!site) {
            return UNWIND_DAMAGED;
        }
        *walk = caller;
    }
}

enum unwind_end unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                              const struct stack_copy *stack, struct walk *walk,
                              struct call_chain *chain)
{
    struct route route = {.unwinder = unwinder, .space = space, .stack = stack};
    struct walk sampled = *walk;
    site_cache_tick(&unwinder->cache);
    enum unwind_end end = walk_copy(&route, walk, chain);
    if (end != UNWIND_COMPLETE && stack->return_count > 1 &&
        kernel_fp_chain_continue(&unwinder->cache, space, stack, &sampled, walk, chain)) {
        return UNWIND_COMPLETE;
    }
    return end;
}

enum unwind_end unwinder_follow(struct unwinder *unwinder, const struct address_space *space,
                                const struct stack_copy *stack, struct walk *walk,
                                struct call_chain *chain)
{
    struct route route = {
        .unwinder = unwinder, .space = space, .stack = stack, .by_pointers = true};
    struct walk sampled = *walk;
    site_cache_tick(&unwinder->cache);
    if (walk_copy(&route, walk, chain) == UNWIND_COMPLETE) {
        return UNWIND_COMPLETE;
    }
    bool has_registers = sampled.registers.known >> REGISTER_STACK & 1;
    size_t position = has_registers ? position_in_chain(stack, &sampled, walk) : 1;
    const struct site *site = site_of(&route, walk);
    bool hides_caller = site && rule_hides_caller(&site->rule);
    if (position == 0 || position >= stack->return_count ||
        !pointer_chain_follow(&unwinder->cache, space, stack->returns + position,
                              stack->return_count - position, chain) ||
        (hides_caller && has_registers)) {
        return UNWIND_NO_RULE;
    }
    unwinder->hidden_callers += hides_caller;
    return UNWIND_COMPLETE;
}

uint64_t unwinder_hidden_callers(const struct unwinder *unwinder)
{
    return unwinder->hidden_callers;
}
