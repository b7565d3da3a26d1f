#include "collector/waits/lost_frame_pointer.h"

#include "collector/arch/supported/supported.h"
#include "collector/unwind/step.h"

enum {
    RECORD_SIZE = 2 * ARCH_WORD
};

void frame_pointer_search_release(struct frame_pointer_search *search)
{
    function_starts_release(&search->starts);
    *search = (struct frame_pointer_search){0};
}

static bool returns_from(const struct address_space *space, uint64_t address,
                         struct code_address function)
{
    const struct mapping *mapping = address_space_find(space, address);
    struct code_window code = {.module = function.module};
    return mapping && mapping->module == function.module &&
           arch_of_host()->direct_callee(&code, address - mapping->bias) == function.address;
}

uint64_t lost_frame_pointer_find(struct frame_pointer_search *search,
                                 const struct address_space *space, const struct stack_copy *stack,
                                 const struct sample_stack *stopped)
{
    const struct walk *walk = &stopped->walk;
    if (stopped->end != UNWIND_NO_RULE || stopped->user.frames.count == 0 ||
        register_is_known(&walk->registers, REGISTER_FRAME)) {
        return 0;
    }
    struct code_address last = stopped->user.frames.items[stopped->user.frames.count - 1];
    if (!last.module || !module_elf(last.module)) {
        return 0;
    }
    /* The way to the function's return may show the size of its frame. */
    uint64_t bottom = walk->registers.values[REGISTER_STACK];
    struct code_window code = {.module = last.module};
    struct rule rule =
        arch_of_host()->infer_rule(&code, last.address + walk->at_call, walk->at_call, false);
    if (rule.kind == RULE_COMPACT && !rule.tentative && rule.cfa.base == REGISTER_STACK) {
        return bottom + (uint64_t)rule.cfa.offset - RECORD_SIZE;
    }
    /* Otherwise its record is the first that returns from a call of this very function. */
    if (search->module != last.module) {
        frame_pointer_search_release(search);
        search->module = last.module;
    }
    last.address = function_starts_before(&search->starts, module_elf(last.module), last.address);
    uint64_t word = 0;
    for (uint64_t record = bottom; last.address && stack_read(stack, record + ARCH_WORD, &word);
         record += ARCH_WORD) {
        if (returns_from(space, word, last)) {
            return record;
        }
    }
    return 0;
}
