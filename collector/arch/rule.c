#include "collector/arch/rule.h"

bool rule_add_location(struct rule *rule, uint8_t target, struct value_location location)
{
    if (rule->location_count == RULE_LOCATION_LIMIT || target >= CALL_REGISTER_LIMIT) {
        return false;
    }
    location.target = target;
    rule->locations[rule->location_count++] = location;
    return true;
}

const struct value_location *rule_location(const struct rule *rule, uint8_t target)
{
    for (size_t i = 0; i < rule->location_count; i++) {
        if (rule->locations[i].target == target) {
            return &rule->locations[i];
        }
    }
    return NULL;
}

bool rule_returns_by_register(const struct rule *rule)
{
    const struct value_location *location = rule_location(rule, REGISTER_INSTRUCTION);
    return rule->kind == RULE_COMPACT && location && !location->loaded;
}

void rule_find_pushed(struct rule *rule)
{
    uint32_t pushed = 0;
    int64_t lowest = 0;
    for (size_t i = 0; i < rule->location_count; i++) {
        struct value_location location = rule->locations[i];
        if (location.base != BASE_CFA || !location.loaded || location.offset > -ARCH_WORD) {
            return;
        }
        pushed |= 1U << location.target;
        lowest = location.offset < lowest ? location.offset : lowest;
    }
    rule->pushed = pushed >> REGISTER_INSTRUCTION & 1 ? pushed : 0;
    rule->pushed_size = (uint32_t)-lowest;
}
