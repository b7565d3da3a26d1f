#include "collector/unwind/kernel_fp_chain.h"

size_t kernel_fp_chain_position(const struct stack_copy *stack, const struct registers *sampled,
                                const struct walk *walk)
{
    if (!((sampled->known & walk->registers.known) >> REGISTER_FRAME & 1)) {
        return 0;
    }
    uint64_t record = sampled->values[REGISTER_FRAME];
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
static bool points_at_own_record(const struct arch *arch, const struct rule *rule,
                                 const struct registers *registers)
{
    uint64_t cfa = registers->values[rule->cfa.base] + (uint64_t)rule->cfa.offset;
    return rule->frame_pointer &&
           arch->record_address(rule, cfa) == registers->values[REGISTER_FRAME];
}

/* A Go function without a frame hides its caller from frame pointers. The hidden caller is the
 * target of the call at `returned_to`, or else the function that defines the running closure. If
 * neither is known, it becomes a frame without a name, at address 0 of the program. */
static bool add_hidden_caller(struct rule_cache *cache, const struct site *returned_to,
                              struct call_chain *chain)
{
    struct module *module = chain->frames.items[chain->frames.count - 1].module;
    if (returned_to->module != module) {
        return false;
    }
    struct code_address callee = chain->frames.count > 1
                                     ? chain->frames.items[chain->frames.count - 2]
                                     : (struct code_address){0};
    uint64_t start = tables_go_caller(rule_cache_tables(cache, module), returned_to->address,
                                      callee.module == module ? callee.address : 0);
    ARRAY_PUSH(chain->frames, (struct code_address){.module = module, .address = start});
    return true;
}

static bool add_callers(struct rule_cache *cache, const struct address_space *space,
                        const uint64_t *returns, size_t count, bool hidden,
                        struct call_chain *chain)
{
    for (size_t i = 0; i < count; i++) {
        const struct site *site = rule_cache_find_mapped(cache, space, returns[i], true);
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

bool kernel_fp_chain_continue(struct rule_cache *cache, const struct address_space *space,
                              const struct stack_copy *stack, const struct registers *sampled,
                              const struct walk *walk, struct call_chain *chain)
{
    const struct registers *registers = &walk->registers;
    size_t position = kernel_fp_chain_position(stack, sampled, walk);
    const struct site *site = rule_cache_find_mapped(
        cache, space, registers->values[REGISTER_INSTRUCTION], walk->at_call);
    bool hidden = site && site->rule.frameless;
    if (position == 0 || !site ||
        (!hidden && !points_at_own_record(cache->arch, &site->rule, registers))) {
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
