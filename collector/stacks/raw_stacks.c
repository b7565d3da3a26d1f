#include "collector/stacks/raw_stacks.h"

#include <stdlib.h>
#include <string.h>

void raw_stacks_release(struct raw_stacks *stacks)
{
    pair_set_release(&stacks->frames);
    string_set_release(&stacks->labels);
}

struct raw_stack raw_stacks_push(struct raw_stacks *stacks, struct raw_stack callers, uint32_t kind,
                                 uint64_t address)
{
    uint64_t key = (uint64_t)callers.number << 32 | kind;
    return (struct raw_stack){pair_set_add(&stacks->frames, key, address) + 1};
}

struct raw_stack raw_stacks_push_label(struct raw_stacks *stacks, struct raw_stack callers,
                                       enum raw_frame_kind kind, const char *label)
{
    return raw_stacks_push(stacks, callers, kind,
                           string_set_add(&stacks->labels, label, strlen(label)));
}

struct raw_stack raw_stacks_push_user(struct raw_stacks *stacks, struct raw_stack callers,
                                      const struct code_address *frames, size_t count)
{
    struct raw_stack stack = callers;
    for (size_t i = count; i-- > 0;) {
        if (frames[i].module) {
            uint32_t mark = frames[i].interpreter ? RAW_INTERPRETER : 0;
            stack = raw_stacks_push(stacks, stack, module_id(frames[i].module) | mark,
                                    frames[i].address);
        } else if (frames[i].named) {
            stack = raw_stacks_push(stacks, stack, RAW_RUNTIME, frames[i].named);
        } else {
            stack = raw_stacks_push(stacks, stack, RAW_UNMAPPED, 0);
        }
    }
    return stack;
}

struct raw_stack raw_stacks_copy(struct raw_stacks *stacks, const struct raw_stacks *source,
                                 struct raw_stack stack)
{
    ARRAY(struct raw_frame) path = {0};
    for (; stack.number != 0; stack = raw_stacks_leaf(source, stack).callers) {
        ARRAY_PUSH(path, raw_stacks_leaf(source, stack));
    }
    for (size_t i = path.count; i-- > 0;) {
        struct raw_frame frame = path.items[i];
        if (frame.kind == RAW_COMMAND || frame.kind == RAW_MARKER) {
            const char *label = source->labels.strings.items[frame.address].bytes;
            stack = raw_stacks_push_label(stacks, stack, frame.kind, label);
        } else {
            stack = raw_stacks_push(stacks, stack, frame.kind, frame.address);
        }
    }
    free(path.items);
    return stack;
}
