#include "collector/runtime/v8/return_search.h"

enum {
    SEARCHED_WORDS = 64
};

struct v8_return v8_return_by_rule(const struct v8_reader *reader, const struct guided_step *step,
                                   const struct rule *rule)
{
    const struct arch *arch = reader->target->arch;
    struct walk caller = {0};
    if (rule->kind != RULE_COMPACT || !arch->hides_caller(rule) ||
        !step_by_rule(rule, step->stack, step->walk, &caller).found) {
        return (struct v8_return){0};
    }
    const uint64_t *values = caller.registers.values;
    uint64_t address = values[REGISTER_INSTRUCTION] & arch->code_address_mask;
    bool possible = values[REGISTER_FRAME] == step->walk->registers.values[REGISTER_FRAME] &&
                    address_space_find(step->space, address - 1);
    return possible ? (struct v8_return){address, values[REGISTER_STACK]} : (struct v8_return){0};
}

static bool follows_call(const struct v8_reader *reader, const struct v8_place *place)
{
    /* A window that is filled reads nothing itself, so this can use the cache of the memory. */
    uint64_t after = place->address + 1;
    struct code_window window = {.filled = true, .start = after - CODE_WINDOW / 2};
    uint8_t *before = window.bytes + CODE_WINDOW / 2 - CODE_MARGIN;
    if (place->builtin) {
        module_read(reader->target->module, place->builtin + 1 - CODE_MARGIN, before, CODE_MARGIN);
    } else {
        target_read(reader->heap.memory, after - CODE_MARGIN, before, CODE_MARGIN);
    }
    return reader->target->arch->follows_call(&window, after);
}

struct v8_place v8_return_place(struct v8_reader *reader, const struct guided_step *step,
                                struct v8_return candidate)
{
    struct v8_place place = v8_place_find(reader, step->space, candidate.address - 1);
    bool is_ours = place.builtin != 0 || place.code.kind != V8_CODE_NONE;
    return is_ours && follows_call(reader, &place) ? place : (struct v8_place){0};
}

struct search {
    struct v8_reader *reader;
    const struct guided_step *step;
    const struct v8_frame *frame;
    struct v8_return found;
};

static void try_word(struct search *search, uint64_t word, uint64_t stack_pointer)
{
    struct v8_return candidate = {word & search->reader->target->arch->code_address_mask,
                                  stack_pointer};
    if (search->found.address == 0) {
        struct v8_place place = v8_return_place(search->reader, search->step, candidate);
        /* The interpreter's own frame holds no return address, so one above it is the
         * interpreter's. A sampled instruction needs no such step: its registers tell more. */
        bool is_interpreters = search->step->walk->at_call && v8_place_is_stub(&place) &&
                               v8_frame_is_interpreted(search->reader, search->frame);
        if (is_interpreters || v8_frame_is_of(search->reader, search->frame, &place)) {
            search->found = candidate;
        }
    }
}

static void try_register(struct search *search, unsigned number)
{
    const struct walk *walk = search->step->walk;
    if (!walk->at_call && register_is_known(&walk->registers, number)) {
        try_word(search, walk->registers.values[number], walk->registers.values[REGISTER_STACK]);
    }
}

static void try_slot(struct search *search, unsigned index)
{
    uint64_t address = search->step->walk->registers.values[REGISTER_STACK] + V8_WORD * index;
    uint64_t word = 0;
    if (address < search->frame->pointer && stack_read(search->step->stack, address, &word)) {
        try_word(search, word, address + V8_WORD);
    }
}

struct v8_return v8_return_search(struct v8_reader *reader, const struct guided_step *step,
                                  const struct v8_frame *frame)
{
    const struct arch *arch = reader->target->arch;
    struct search search = {reader, step, frame, {0}};
    /* First where a call leaves it, then where code that moves arguments about holds it. */
    try_register(&search, arch->link_register);
    try_slot(&search, 0);
    for (unsigned number = REGISTER_FRAME + 1; number < arch->register_count; number++) {
        try_register(&search, number);
    }
    for (unsigned index = 1; index < SEARCHED_WORDS; index++) {
        try_slot(&search, index);
    }
    return search.found;
}
