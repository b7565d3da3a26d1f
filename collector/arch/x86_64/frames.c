#include "collector/arch/x86_64/frames.h"

struct rule x86_rule_of_size(uint8_t base, int32_t size)
{
    struct rule rule = {.kind = RULE_COMPACT, .cfa = {.base = base, .offset = size}};
    struct value_location top = {.offset = -ARCH_WORD, .base = BASE_CFA, .loaded = true};
    rule_add_location(&rule, REGISTER_INSTRUCTION, top);
    return rule;
}

struct rule x86_frame_pointer_rule(void)
{
    struct rule rule = x86_rule_of_size(REGISTER_FRAME, X86_RECORD_SIZE);
    rule_add_location(&rule, REGISTER_FRAME,
                      (struct value_location){.base = REGISTER_FRAME, .loaded = true});
    rule.frame_pointer = true;
    return rule;
}

bool x86_keeps_frame_pointer(const struct rule *rule)
{
    return rule->cfa.base == REGISTER_FRAME && !rule->cfa.loaded &&
           rule->cfa.offset == X86_RECORD_SIZE;
}

bool x86_hides_caller(const struct rule *rule)
{
    /* Some compilers keep a record and still describe the frame by the stack pointer. */
    for (size_t i = 0; i < rule->location_count; i++) {
        struct value_location location = rule->locations[i];
        int64_t offset =
            (int64_t)location.offset - (location.base == BASE_CFA ? 0 : rule->cfa.offset);
        if (location.target == REGISTER_FRAME && location.loaded && offset == -X86_RECORD_SIZE) {
            return false;
        }
    }
    return rule->cfa.base == REGISTER_STACK;
}

uint64_t x86_record_address(const struct rule *rule, uint64_t cfa)
{
    (void)rule;
    return cfa - X86_RECORD_SIZE;
}
