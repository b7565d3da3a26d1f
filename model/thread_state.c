#include "model/thread_state.h"

#include <string.h>

static const struct {
    const char *marker;
    enum thread_state state;
} MARKERS[] = {
    {MARKER_BLOCKED, STATE_BLOCKED},
    {MARKER_ALREADY_BLOCKED, STATE_BLOCKED},
    {MARKER_RUNNABLE, STATE_RUNNABLE},
    {MARKER_PREEMPTED, STATE_RUNNABLE},
};

const char *thread_state_word(enum thread_state state)
{
    static const char *const words[STATE_COUNT] = {"running", "runnable", "blocked"};
    return words[state];
}

enum thread_state stack_state(const struct profile *profile, uint32_t stack)
{
    const struct frame *leaf = stack == STACK_EMPTY ? NULL : profile_leaf(profile, stack);
    for (size_t i = 0; leaf && leaf->kind == FRAME_MARKER && i < COUNT_OF(MARKERS); i++) {
        if (strcmp(profile_string(profile, leaf->name), MARKERS[i].marker) == 0) {
            return MARKERS[i].state;
        }
    }
    return profile_event(profile)->kind == EVENT_OFF_CPU ? STATE_BLOCKED : STATE_RUNNING;
}

const char *stack_command(const struct profile *profile, uint32_t stack)
{
    if (stack == STACK_EMPTY) {
        return "";
    }
    while (profile->stacks.items[stack].parent != STACK_EMPTY) {
        stack = profile->stacks.items[stack].parent;
    }
    const struct frame *root = profile_leaf(profile, stack);
    return root->kind == FRAME_COMMAND ? profile_string(profile, root->name) : "";
}
