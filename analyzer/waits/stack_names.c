#include "analyzer/waits/stack_names.h"

#include "model/thread_state.h"

#include <stdlib.h>
#include <string.h>

struct stack_names stack_names_of(const struct profile *profile, uint32_t stack)
{
    struct stack_names list = {0};
    for (uint32_t at = stack; at != STACK_EMPTY; at = profile->stacks.items[at].parent) {
        const struct frame *frame = profile_leaf(profile, at);
        const char *name = profile_string(profile, frame->name);
        bool is_state = frame->kind == FRAME_MARKER &&
                        (strcmp(name, MARKER_BLOCKED) == 0 || strcmp(name, MARKER_RUNNABLE) == 0 ||
                         strcmp(name, MARKER_PREEMPTED) == 0);
        if (frame->kind != FRAME_COMMAND && !is_state) {
            ARRAY_PUSH(list.names, name);
        }
    }
    for (size_t low = 0, high = list.names.count; low + 1 < high; low++, high--) {
        const char *outer = list.names.items[high - 1];
        list.names.items[high - 1] = list.names.items[low];
        list.names.items[low] = outer;
    }
    return list;
}

void stack_names_join(struct text *text, const struct profile *profile, uint32_t stack,
                      const char *joint)
{
    struct stack_names list = stack_names_of(profile, stack);
    for (size_t i = 0; i < list.names.count; i++) {
        text_add_format(text, "%s%s", i > 0 ? joint : "", list.names.items[i]);
    }
    free(list.names.items);
}

const char *waker_name(const struct profile *profile, struct waker waker)
{
    return waker.flags & WAKER_INTERRUPT ? "[interrupt]" : stack_command(profile, waker.stack);
}
