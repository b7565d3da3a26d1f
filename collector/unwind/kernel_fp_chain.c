#include "collector/unwind/kernel_fp_chain.h"

static size_t position_by_records(const struct stack_copy *stack, const struct registers *sampled,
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

/* Go on Arm keeps a frame's record just below the stack pointer, so the first lies outside the copy
 * and the records cannot be followed. The walk's return addresses must then be the kernel's, but
 * for the one that the link register gave, and must include the last. */
static size_t position_by_returns(const struct address_space *space, const struct stack_copy *stack,
                                  const struct registers *sampled, const struct call_chain *chain)
{
    if (!register_is_known(sampled, REGISTER_FRAME) ||
        sampled->values[REGISTER_FRAME] != stack->address - ARCH_WORD) {
        return 0;
    }
    size_t position = 1;
    for (size_t i = 1; i < chain->frames.count && position < stack->return_count; i++) {
        struct code_address frame = chain->frames.items[i];
        uint64_t inside = stack->returns[position] - 1;
        const struct mapping *mapping = address_space_find(space, inside);
        if (mapping && mapping->module == frame.module && inside - mapping->bias == frame.address) {
            position++;
        } else if (i > 1 || i + 1 == chain->frames.count) {
            return 0;
        }
    }
    return position > 1 && position < stack->return_count ? position : 0;
}

size_t kernel_fp_chain_position(const struct address_space *space, const struct stack_copy *stack,
                                const struct registers *sampled, const struct walk *walk,
                                const struct call_chain *chain)
{
    size_t position = position_by_records(stack, sampled, walk);
    return position ? position : position_by_returns(space, stack, sampled, chain);
}

/* Go's rules do not tell where in a prologue the frame pointer is set, but its value does. */
static bool points_at_own_record(const struct arch *arch, const struct rule *rule,
                                 const struct registers *registers)
{
    if (!register_is_known(registers, REGISTER_FRAME)) {
        return rule->frame_pointer; /* the position came from the return addresses */
    }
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
    size_t position = kernel_fp_chain_position(space, stack, sampled, walk, chain);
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
