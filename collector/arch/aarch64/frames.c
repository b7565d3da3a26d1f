#include "collector/arch/aarch64/frames.h"

struct rule a64_leaf_rule(void)
{
    struct rule rule = {.kind = RULE_COMPACT, .cfa.base = REGISTER_STACK, .kept = A64_PRESERVED};
    rule_add_location(&rule, REGISTER_INSTRUCTION, (struct value_location){.base = A64_LINK});
    return rule;
}

struct rule a64_record_rule(uint8_t base, int32_t record, int32_t size)
{
    struct rule rule = {
        .kind = RULE_COMPACT, .cfa = {.base = base, .offset = size}, .frame_pointer = true};
    struct value_location slot = {.offset = record, .base = base, .loaded = true};
    rule_add_location(&rule, REGISTER_FRAME, slot);
    slot.offset += ARCH_WORD;
    rule_add_location(&rule, REGISTER_INSTRUCTION, slot);
    return rule;
}

/* The caller's stack pointer is at least this. */
struct rule a64_frame_pointer_rule(void)
{
    return a64_record_rule(REGISTER_FRAME, 0, 2 * ARCH_WORD);
}

/* Where the caller's register is saved, from the CFA. */
static bool find_slot(const struct rule *rule, uint8_t target, int64_t *offset)
{
    const struct value_location *location = rule_location(rule, target);
    if (!location || !location->loaded || rule->cfa.loaded) {
        return false;
    }
    *offset = (int64_t)location->offset - (location->base == BASE_CFA ? 0 : rule->cfa.offset);
    return location->base == BASE_CFA || location->base == rule->cfa.base;
}

/* gcc describes a frame by the stack pointer even when it has a record. */
bool a64_keeps_frame_pointer(const struct rule *rule)
{
    int64_t frame = 0;
    int64_t link = 0;
    return find_slot(rule, REGISTER_FRAME, &frame) &&
           find_slot(rule, REGISTER_INSTRUCTION, &link) && link == frame + ARCH_WORD;
}

bool a64_hides_caller(const struct rule *rule)
{
    return !a64_keeps_frame_pointer(rule);
}

uint64_t a64_record_address(const struct rule *rule, uint64_t cfa)
{
    int64_t offset = 0;
    find_slot(rule, REGISTER_FRAME, &offset);
    return cfa + (uint64_t)offset;
}
