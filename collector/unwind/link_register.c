#include "collector/unwind/link_register.h"

enum {
    FEWEST_ADDRESS_BITS = 36,
    MOST_ADDRESS_BITS = 48,
    LARGEST_SLACK = 1 << 20, /* between a callee's record and the end of its frame */
};

/* A signature takes every bit that the kernel does not use for addresses. A kernel can be built for
 * as few as 36, and then has mapped nothing above them. */
uint64_t strip_wide_signature(const struct address_space *space, uint64_t address)
{
    if (address_space_find(space, address)) {
        return address;
    }
    for (unsigned bits = FEWEST_ADDRESS_BITS; bits < MOST_ADDRESS_BITS; bits++) {
        if (!address_space_first(space, UINT64_C(1) << bits, UINT64_MAX)) {
            return address & ((UINT64_C(1) << bits) - 1);
        }
    }
    return address;
}

bool find_stack_by_record(const struct arch *arch, const struct rule *rule, const struct walk *walk,
                          struct walk *exact)
{
    if (arch->link_register == REGISTER_NONE || !rule->frame_pointer ||
        rule->cfa.base != REGISTER_STACK || !register_is_known(&walk->registers, REGISTER_FRAME)) {
        return false;
    }
    const uint64_t *values = walk->registers.values;
    uint64_t record =
        arch->record_address(rule, values[REGISTER_STACK] + (uint64_t)rule->cfa.offset);
    uint64_t slack = values[REGISTER_FRAME] - record;
    *exact = *walk;
    exact->registers.values[REGISTER_STACK] += slack;
    return slack <= LARGEST_SLACK;
}

bool is_last_record(const struct arch *arch, const struct rule *rule, const struct walk *walk,
                    const struct walk *caller)
{
    const uint64_t *values = caller->registers.values;
    return values[REGISTER_INSTRUCTION] == 0 && arch->link_register != REGISTER_NONE &&
           rule->frame_pointer && values[REGISTER_FRAME] == 0 &&
           register_is_known(&walk->registers, REGISTER_FRAME) &&
           arch->record_address(rule, values[REGISTER_STACK]) ==
               walk->registers.values[REGISTER_FRAME];
}

bool take_link_register(const struct arch *arch, const struct rule *rule, struct walk *walk)
{
    uint8_t link = arch->link_register;
    if (link == REGISTER_NONE || !register_is_known(&walk->registers, link) ||
        !rule_returns_by_register(rule) ||
        rule_location(rule, REGISTER_INSTRUCTION)->base != link) {
        return false;
    }
    walk->registers.values[REGISTER_INSTRUCTION] = walk->registers.values[link];
    walk->at_call = true;
    return true;
}
