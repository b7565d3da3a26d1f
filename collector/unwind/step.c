#include "collector/unwind/step.h"

struct rule rule_of_size(uint8_t base, int32_t size)
{
    return (struct rule){
        .kind = RULE_COMPACT,
        .frame = {.base = base, .offset = size},
        .places = {{-ARCH_WORD, BASE_FRAME, true, REGISTER_INSTRUCTION}},
        .place_count = 1,
    };
}

void rule_add_frame_pointer(struct rule *rule, struct value_location place)
{
    place.target = REGISTER_FRAME;
    rule->places[rule->place_count++] = place;
}

struct rule rule_of_frame_pointer(void)
{
    struct rule rule = rule_of_size(REGISTER_FRAME, 2 * ARCH_WORD);
    rule_add_frame_pointer(&rule, (struct value_location){.base = REGISTER_FRAME, .loaded = true});
    rule.frame_pointer = true;
    return rule;
}

void rule_find_pushed(struct rule *rule)
{
    uint32_t pushed = 0;
    int64_t lowest = 0;
    for (size_t i = 0; i < rule->place_count; i++) {
        struct value_location place = rule->places[i];
        if (place.base != BASE_FRAME || !place.loaded || place.offset > -ARCH_WORD) {
            return;
        }
        pushed |= 1U << place.target;
        lowest = place.offset < lowest ? place.offset : lowest;
    }
    rule->pushed = pushed >> REGISTER_INSTRUCTION & 1 ? pushed : 0;
    rule->pushed_size = (uint32_t)-lowest;
}

bool rule_hides_caller(const struct rule *rule)
{
    if (rule->kind != RULE_COMPACT) {
        return rule->kind == RULE_SIGNAL;
    }
    /* Some compilers keep a record and still describe the frame by the stack pointer. */
    for (size_t i = 0; i < rule->place_count; i++) {
        struct value_location place = rule->places[i];
        int64_t offset =
            (int64_t)place.offset - (place.base == BASE_FRAME ? 0 : rule->frame.offset);
        if (place.target == REGISTER_FRAME && place.loaded && offset == -2 * ARCH_WORD) {
            return false;
        }
    }
    return rule->frame.base == REGISTER_STACK;
}

static bool is_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

/* Nearly every frame comes this way, which checks the bounds once for all its words. */
static bool restore_pushed(const struct rule *rule, const struct stack_copy *stack, uint64_t frame,
                           struct registers *registers)
{
    uint64_t end = frame - stack->address;
    if (!rule->pushed || end > stack->size || end < rule->pushed_size) {
        return false;
    }
    const uint8_t *top = stack->bytes + end;
    const struct value_location *past = rule->places + rule->place_count;
    for (const struct value_location *place = rule->places; place < past; place++) {
        memcpy(&registers->values[place->target], top + place->offset, ARCH_WORD);
    }
    return true;
}

struct unwind_step rule_apply(const struct rule *rule, const struct stack_copy *stack,
                              const struct walk *walk, struct walk *caller)
{
    const struct registers *own = &walk->registers;
    if (!is_known(own, rule->frame.base)) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    uint64_t frame = own->values[rule->frame.base] + (uint64_t)rule->frame.offset;
    if (rule->frame.loaded && !stack_read(stack, frame, &frame)) {
        return STEP_ENDS(frame < own->values[REGISTER_STACK] ? UNWIND_DAMAGED : UNWIND_OUT_OF_COPY);
    }
    frame += (uint64_t)rule->frame_addend;

    *caller = *walk;
    caller->at_call = true;
    caller->loose_stack = false;
    caller->registers.values[REGISTER_STACK] = frame;
    uint32_t known = (own->known & rule->kept) | 1U << REGISTER_STACK;
    if (restore_pushed(rule, stack, frame, &caller->registers)) {
        caller->registers.known = known | rule->pushed;
        return STEP_FOUND;
    }
    for (const struct value_location *place = rule->places;
         place < rule->places + rule->place_count; place++) {
        if (place->base != BASE_FRAME && !is_known(own, place->base)) {
            continue;
        }
        uint64_t value = place->base == BASE_FRAME ? frame : own->values[place->base];
        value += (uint64_t)place->offset;
        /* Compilers leave a rule standing after the pop that restored its register. It then leads
         * below the frame or, by a frame pointer that is the caller's again, above it. */
        bool above = place->base == REGISTER_FRAME && value >= frame;
        if (place->loaded && (above || !stack_read(stack, value, &value))) {
            if (!above && value >= own->values[REGISTER_STACK]) {
                return STEP_ENDS(UNWIND_OUT_OF_COPY);
            }
            known |= own->known & REGISTERS_PRESERVED & 1U << place->target;
            continue;
        }
        caller->registers.values[place->target] = value;
        known |= 1U << place->target;
    }
    caller->registers.known = known;
    return known >> REGISTER_INSTRUCTION & 1 ? STEP_FOUND : STEP_ENDS(UNWIND_DAMAGED);
}

struct unwind_step rule_apply_signal(const struct stack_copy *stack, const struct walk *walk,
                                     struct walk *caller)
{
    *caller = (struct walk){.registers.known = REGISTERS_ALL};
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        uint64_t address = walk->registers.values[REGISTER_STACK] + arch_signal_offset(i);
        if (!stack_read(stack, address, &caller->registers.values[i])) {
            return STEP_ENDS(UNWIND_OUT_OF_COPY);
        }
    }
    return STEP_FOUND;
}
