#include "collector/unwind/frame_walk.h"

#include "collector/unwind/expression_step.h"
#include "collector/unwind/guide.h"

enum {
    SIGNAL_LIMIT = 64,          /* handlers in one stack; more is a loop */
    LARGEST_FRAME = 1 << 24,    /* a frame pointer that is further away is some other value */
    GUIDED_FRAME_LIMIT = 50000, /* a frame of the machine can stand for many */
};

/* A rule that came from no table counts only if it leads up the stack, to just after a call. */
static struct unwind_step try_rule(struct walk_context *context, const struct rule *rule,
                                   const struct walk *walk, struct walk *caller)
{
    const uint64_t *values = walk->registers.values;
    uint64_t distance =
        values[rule->cfa.base] + (uint64_t)rule->cfa.offset - values[REGISTER_STACK];
    if (rule->kind != RULE_COMPACT || distance < context->arch->pushed_by_call ||
        distance > LARGEST_FRAME || distance % ARCH_WORD != 0) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    struct unwind_step step = step_by_rule(rule, context->stack, walk, caller);
    if (!step.found) {
        return step.end == UNWIND_OUT_OF_COPY ? step : STEP_ENDS(UNWIND_NO_RULE);
    }
    if (is_last_record(context->arch, rule, walk, caller)) {
        return STEP_ENDS(UNWIND_COMPLETE);
    }
    struct site *site = site_of_caller(context, caller);
    caller->loose_stack = rule->frame_pointer;
    return site && site_is_returned_to(context->arch, site) ? step : STEP_ENDS(UNWIND_NO_RULE);
}

/* Compilers that run in the process keep frame pointers, or can be told to. But where the
 * instructions show a frame without one, the frame pointer would skip its caller. */
static struct unwind_step step_generated(struct walk_context *context, const struct site *site,
                                         const struct walk *walk, struct walk *caller)
{
    struct rule inferred = site->rule; /* looking up the caller can move the site */
    if (site_surely_hides_caller(site)) {
        return try_rule(context, &inferred, walk, caller);
    }
    struct rule by_pointer = context->arch->frame_pointer_rule();
    const struct rule *first = walk->loose_stack ? &by_pointer : &inferred;
    struct unwind_step step = try_rule(context, first, walk, caller);
    if (!step.found && step.end == UNWIND_NO_RULE) {
        step = try_rule(context, walk->loose_stack ? &inferred : &by_pointer, walk, caller);
    }
    return step;
}

static struct unwind_step step_by_table(struct walk_context *context, const struct site *site,
                                        const struct walk *walk, struct walk *caller)
{
    struct tables *tables = rule_cache_tables(context->cache, site->module);
    if (!libunwind_can_step(context->arch)) {
        return expression_step(context->arch, tables_eh_frame(tables),
                               site->address - site->at_call, context->stack, walk, caller);
    }
    uint64_t bias = walk->registers.values[REGISTER_INSTRUCTION] - site->address;
    return libunwind_step(context->libunwind, tables_libunwind(tables), bias,
                          site->rule.kind == RULE_SIGNAL, context->stack, walk, caller);
}

static bool is_new_thread(const struct arch *arch, const struct walk *walk)
{
    return register_is_known(&walk->registers, arch->result_register) &&
           walk->registers.values[arch->result_register] == 0;
}

static struct unwind_step step_from(struct walk_context *context, const struct site *site,
                                    const struct walk *walk, struct walk *caller)
{
    if (context->reference && tables_have_eh_frame(rule_cache_tables(context->cache, site->module),
                                                   site->address - site->at_call)) {
        return step_by_table(context, site, walk, caller);
    }
    if (site->generated && site->rule.kind <= RULE_COMPACT) {
        return step_generated(context, site, walk, caller);
    }
    struct walk exact;
    if (walk->loose_stack && find_stack_by_record(context->arch, &site->rule, walk, &exact)) {
        walk = &exact;
    }
    if (site->rule.inferred) {
        struct rule rule = site->rule; /* looking up the caller can move the site */
        return try_rule(context, &rule, walk, caller);
    }
    if (site->rule.kind == RULE_COMPACT) { /* nearly every frame, so ahead of the switch */
        return step_by_rule(&site->rule, context->stack, walk, caller);
    }
    switch (site->rule.kind) {
    case RULE_LIBUNWIND:
        return step_by_table(context, site, walk, caller);
    case RULE_SIGNAL:
        return step_over_signal(context->arch, context->stack, walk, caller);
    case RULE_CLONE_RETURN:
        return is_new_thread(context->arch, walk)
                   ? STEP_ENDS(UNWIND_COMPLETE)
                   : step_by_rule(&site->rule, context->stack, walk, caller);
    case RULE_OUTERMOST:
        return STEP_ENDS(UNWIND_COMPLETE);
    default:
        return STEP_ENDS(UNWIND_NO_RULE);
    }
}

/* Makes sure that every walk ends: each caller must lie further up the copy. The exceptions are a
 * limited number of frames that a signal interrupted, and the caller of an innermost frame, whose
 * return address may be in a register. */
static struct unwind_step check_progress(struct walk_context *context, const struct walk *walk,
                                         const struct walk *caller)
{
    if (!caller->at_call) {
        return ++context->signals > SIGNAL_LIMIT ? STEP_ENDS(UNWIND_DAMAGED) : STEP_FOUND;
    }
    uint64_t before = walk->registers.values[REGISTER_STACK];
    uint64_t after = caller->registers.values[REGISTER_STACK];
    if (after < before || (walk->at_call && after - before < ARCH_WORD)) {
        return STEP_ENDS(UNWIND_DAMAGED);
    }
    if (walk->at_call && after - context->stack->address > context->stack->size) {
        return STEP_ENDS(UNWIND_OUT_OF_COPY);
    }
    return STEP_FOUND;
}

/* Finds the caller of the frame at `*site`, and moves `*site` to it. */
static struct unwind_step step_up(struct walk_context *context, struct site **site,
                                  const struct walk *walk, struct walk *caller)
{
    if (context->by_pointers && site_ends_pointer_chain(context->arch, *site)) {
        return STEP_ENDS(UNWIND_COMPLETE);
    }
    if (!register_is_known(&walk->registers, REGISTER_STACK)) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    struct unwind_step step = step_from(context, *site, walk, caller);
    if (step.found) {
        step = check_progress(context, walk, caller);
    }
    if (!step.found) {
        return step;
    }
    *site = site_of_caller(context, caller);
    if (*site) {
        return STEP_FOUND;
    }
    bool last = is_last_record(context->arch, &site_of(context, walk)->rule, walk, caller);
    return STEP_ENDS(last ? UNWIND_COMPLETE : UNWIND_DAMAGED);
}

enum unwind_end walk_copy(struct walk_context *context, struct walk *walk, struct call_chain *chain)
{
    struct site *site = site_of(context, walk);
    if (!site) {
        chain->last_step = chain->frames.count;
        uint64_t address = walk->registers.values[REGISTER_INSTRUCTION] - walk->at_call;
        ARRAY_PUSH(chain->frames, (struct code_address){.address = address});
        return UNWIND_NO_RULE;
    }
    /* Two buffers take turns, which saves a copy of the registers at each step. */
    struct walk spare;
    struct walk *frame = walk;
    struct walk *caller = &spare;
    for (;;) {
        ARRAY_PUSH(chain->frames, site_code_address(site));
        struct unwind_step step = step_up(context, &site, frame, caller);
        if (!step.found) {
            chain->last_step = chain->frames.count - 1;
            if (frame != walk) {
                *walk = *frame;
            }
            return step.end;
        }
        struct walk *callee = frame;
        frame = caller;
        caller = callee;
    }
}

/* Takes the step that the guide leaves to the unwinder. */
static struct unwind_step step_unguided(struct walk_context *context, struct guided_step *asked)
{
    struct site *site = site_of(context, asked->walk);
    struct code_address code = asked->code;
    /* Only the site knows whether a call precedes a return address. */
    if (site && code.module == site->module && code.address == site->address - site->at_call) {
        code.address = site_code_address(site).address;
    }
    ARRAY_PUSH(asked->chain->frames, code);
    if (!site || !register_is_known(&asked->walk->registers, REGISTER_STACK)) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    struct unwind_step step = step_from(context, site, asked->walk, asked->caller);
    memset(asked->caller->guide_state, 0, sizeof asked->caller->guide_state);
    return step;
}

static struct unwind_step step_guided(struct walk_context *context, struct guided_step *asked)
{
    const struct guide *guide = &context->stack->guide;
    enum guide_answer answer = guide->step(guide->context, asked);
    struct unwind_step step = answer == GUIDE_PASSES  ? step_unguided(context, asked)
                              : answer == GUIDE_STEPS ? STEP_FOUND
                                                      : STEP_ENDS(asked->end);
    return step.found ? check_progress(context, asked->walk, asked->caller) : step;
}

static struct code_address code_of(const struct walk_context *context, const struct walk *walk)
{
    const uint64_t *values = walk->registers.values;
    uint64_t address = values[REGISTER_INSTRUCTION] - walk->at_call;
    const struct mapping *mapping = address_space_find(context->space, address);
    return (struct code_address){.module = mapping ? mapping->module : NULL,
                                 .address = address - (mapping ? mapping->bias : 0),
                                 .stack_pointer = values[REGISTER_STACK]};
}

enum unwind_end walk_guided(struct walk_context *context, struct walk *walk,
                            struct call_chain *chain)
{
    struct walk caller = {0};
    struct guided_step asked = {.space = context->space,
                                .rules = context->cache,
                                .stack = context->stack,
                                .walk = walk,
                                .code = code_of(context, walk),
                                .chain = chain,
                                .caller = &caller};
    for (;;) {
        chain->last_step = chain->frames.count;
        caller = (struct walk){.at_call = true};
        struct unwind_step step = step_guided(context, &asked);
        if (!step.found) {
            return step.end;
        }
        uint64_t *address = &caller.registers.values[REGISTER_INSTRUCTION];
        *address = strip_signature(context->arch, context->space, *address);
        asked.code = code_of(context, &caller);
        if (!asked.code.module || chain->frames.count > GUIDED_FRAME_LIMIT) {
            return UNWIND_DAMAGED;
        }
        *walk = caller;
    }
}
