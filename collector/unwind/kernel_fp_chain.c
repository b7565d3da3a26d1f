#include "collector/unwind/kernel_fp_chain.h"

size_t position_in_chain(const struct stack_copy *stack, const struct walk *sampled,
                         const struct walk *walk)
{
    if (!((sampled->registers.known & walk->registers.known) >> REGISTER_FRAME & 1)) {
        return 0;
    }
    uint64_t record = sampled->registers.values[REGISTER_FRAME];
    for (size_t position = 1; position < stack->return_count; position++) {
        if (record == walk->registers.values[REGISTER_FRAME]) {
            return position;
        }
        if (!stack_read(stack, record, &record)) {
            break;
        }
    }
    return 0;
}

/* Go's rules do not tell where in a prologue the frame pointer is set, but its value does. */
static bool points_at_own_record(const struct rule *rule, const struct registers *registers)
{
    uint64_t frame = registers->values[rule->frame.base] + (uint64_t)rule->frame.offset;
    return rule->frame_pointer && frame - 2 * ARCH_WORD == registers->values[REGISTER_FRAME];
}

/* A function of Go's that has no frame hides its caller, which owns the record. That function is
 * the target of the call that the record returns from, or else it wrote the closure that runs.
 * Failing both, it stays as a frame without a name, at address 0 of the program. */
static bool add_hidden_caller(struct site_cache *cache, const struct site *returned_to,
                              struct call_chain *chain)
{
    struct module *module = chain->frames.items[chain->frames.count - 1].module;
    if (returned_to->module != module) {
        return false;
    }
    struct code_address callee = chain->frames.count > 1
                                     ? chain->frames.items[chain->frames.count - 2]
                                     : (struct code_address){0};
    uint64_t start = tables_go_caller(site_cache_tables(cache, module), returned_to->address,
                                      callee.module == module ? callee.address : 0);
    ARRAY_PUSH(chain->frames, (struct code_address){module, start});
    return true;
}

static bool add_callers(struct site_cache *cache, const struct address_space *space,
                        const uint64_t *returns, size_t count, bool hidden,
                        struct call_chain *chain)
{
    for (size_t i = 0; i < count; i++) {
        const struct site *site = site_cache_find_mapped(cache, space, returns[i], true);
        if (!site || (hidden && !add_hidden_caller(cache, site, chain))) {
            return false;
        }
        ARRAY_PUSH(chain->frames, site_code_address(site));
        if (site->rule.kind == RULE_OUTERMOST) {
            return true;
        }
        hidden = site->rule.frameless;
        if (!site->rule.frame_pointer && !hidden) {
            return false;
        }
    }
    return false;
}

bool kernel_fp_chain_continue(struct site_cache *cache, const struct address_space *space,
                              const struct stack_copy *stack, const struct walk *sampled,
                              const struct walk *walk, struct call_chain *chain)
{
    const struct registers *registers = &walk->registers;
    size_t position = position_in_chain(stack, sampled, walk);
    const struct site *site = site_cache_find_mapped(
        cache, space, registers->values[REGISTER_INSTRUCTION], walk->at_call);
    bool hidden = site && site->rule.frameless;
    if (position == 0 || !site || (!hidden && !points_at_own_record(&site->rule, registers))) {
        return false;
    }
    size_t count = chain->frames.count;
    if (add_callers(cache, space, stack->returns + position, stack->return_count - position, hidden,
                    chain)) {
        return true;
    }
    chain->frames.count = count;
    return false;
}
