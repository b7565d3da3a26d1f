#include "collector/unwind/step.h"

/* Nearly every frame comes this way, which checks the bounds once for all its words. */
static bool restore_pushed(const struct rule *rule, const struct stack_copy *stack, uint64_t cfa,
                           struct registers *registers)
{
    uint64_t end = cfa - stack->address;
    if (!rule->pushed || end > stack->size || end < rule->pushed_size) {
        return false;
    }
    const uint8_t *top = stack->bytes + end;
    const struct value_location *past = rule->locations + rule->location_count;
    for (const struct value_location *location = rule->locations; location < past; location++) {
        memcpy(&registers->values[location->target], top + location->offset, ARCH_WORD);
    }
    return true;
}

struct unwind_step step_by_rule(const struct rule *rule, const struct stack_copy *stack,
                                const struct walk *walk, struct walk *caller)
{
    const struct registers *own = &walk->registers;
    if (!register_is_known(own, rule->cfa.base)) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    uint64_t cfa = own->values[rule->cfa.base] + (uint64_t)rule->cfa.offset;
    if (rule->cfa.loaded && !stack_read(stack, cfa, &cfa)) {
        return STEP_ENDS(cfa < own->values[REGISTER_STACK] ? UNWIND_DAMAGED : UNWIND_OUT_OF_COPY);
    }
    cfa += (uint64_t)rule->cfa_addend;

    registers_copy_for_call(&caller->registers, own);
    caller->at_call = !rule->interrupts;
    caller->loose_stack = false;
    caller->registers.values[REGISTER_STACK] = cfa;
    uint64_t known = (own->known & rule->kept) | REGISTER_BIT(REGISTER_STACK);
    if (restore_pushed(rule, stack, cfa, &caller->registers)) {
        caller->registers.known = known | rule->pushed;
        return STEP_FOUND;
    }
    for (const struct value_location *location = rule->locations;
         location < rule->locations + rule->location_count; location++) {
        if (location->base != BASE_CFA && !register_is_known(own, location->base)) {
            continue;
        }
        uint64_t value = location->base == BASE_CFA ? cfa : own->values[location->base];
        value += (uint64_t)location->offset;
        /* Compilers leave a rule standing after the pop that restored its register. It then points
         * below the frame, or above it if it counts from the restored frame pointer. Either way the
         * register already holds the caller's value. But Go on Arm saves one below the stack
         * pointer on purpose, where no copy reaches. */
        bool above = location->base == REGISTER_FRAME && value >= cfa;
        if (location->loaded && (above || !stack_read(stack, value, &value))) {
            if (!above && value >= own->values[REGISTER_STACK]) {
                return STEP_ENDS(UNWIND_OUT_OF_COPY);
            }
            if (location->target != REGISTER_INSTRUCTION && location->base != REGISTER_STACK) {
                known |= own->known & REGISTER_BIT(location->target);
            }
            continue;
        }
        caller->registers.values[location->target] = value;
        known |= REGISTER_BIT(location->target);
    }
    caller->registers.known = known;
    return known >> REGISTER_INSTRUCTION & 1 ? STEP_FOUND : STEP_ENDS(UNWIND_DAMAGED);
}

struct unwind_step step_over_signal(const struct arch *arch, const struct stack_copy *stack,
                                    const struct walk *walk, struct walk *caller)
{
    *caller = (struct walk){.registers.known = arch_all_registers(arch)};
    for (unsigned i = 0; i < arch->register_count; i++) {
        uint64_t address =
            walk->registers.values[REGISTER_STACK] + arch->registers[i].signal_offset;
        if (!stack_read(stack, address, &caller->registers.values[i])) {
            return STEP_ENDS(UNWIND_OUT_OF_COPY);
        }
    }
    return STEP_FOUND;
}
