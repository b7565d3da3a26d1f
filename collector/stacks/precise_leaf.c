#include "collector/stacks/precise_leaf.h"

#include <stdlib.h>
#include <string.h>

/* 0 where there are no unwind tables to tell. */
static uint64_t function_of(struct precise_leaves *leaves, struct code_address code)
{
    Elf *elf = module_elf(code.module);
    if (!elf) {
        return 0;
    }
    while (leaves->by_module.count <= module_id(code.module)) {
        ARRAY_PUSH(leaves->by_module, (struct function_starts){0});
    }
    return function_starts_before(&leaves->by_module.items[module_id(code.module)], elf,
                                  code.address);
}

/* The innermost frame that is in the leaf's function, or the count of frames. */
static size_t find_frame(struct precise_leaves *leaves, const struct call_chain *chain,
                         struct code_address leaf)
{
    uint64_t function = function_of(leaves, leaf);
    size_t at = 0;
    while (at < chain->frames.count && (chain->frames.items[at].module != leaf.module ||
                                        function_of(leaves, chain->frames.items[at]) != function)) {
        at++;
    }
    return at;
}

void precise_leaf_restore(struct precise_leaves *leaves, const struct address_space *space,
                          const struct sample *sample, struct sample_stack *stack)
{
    struct call_chain *chain = &stack->user;
    const struct mapping *mapping =
        stack->from_interrupt ? address_space_find(space, sample->address) : NULL;
    if (!mapping || chain->frames.count == 0) {
        return;
    }
    struct code_address leaf = {.module = mapping->module,
                                .address = sample->address - mapping->bias};
    if (function_of(leaves, leaf) == 0) {
        return;
    }
    size_t at = find_frame(leaves, chain, leaf);
    if (at == chain->frames.count) {
        chain->frames.items[0] = leaf;
        chain->frames.count = 1;
        chain->last_step = 0;
        stack->end = UNWIND_NO_RULE;
        return;
    }
    chain->frames.count -= at;
    chain->last_step -= at < chain->last_step ? at : chain->last_step;
    memmove(chain->frames.items, chain->frames.items + at, chain->frames.count * sizeof leaf);
    chain->frames.items[0].address = leaf.address;
}

void precise_leaves_release(struct precise_leaves *leaves)
{
    for (size_t i = 0; i < leaves->by_module.count; i++) {
        function_starts_release(&leaves->by_module.items[i]);
    }
    free(leaves->by_module.items);
}
