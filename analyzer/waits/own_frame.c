#include "analyzer/waits/own_frame.h"

#include <fnmatch.h>

/* Repeated in the viewer's wait_card.js. */
static const char SYSTEM_MODULES[] = "?(*/)@(lib@(c|pthread|stdc++|c++)[.-]*|ld-*)";
static const char SYSTEM_NAMES[] = "@(__|std::|pthread_|[[])*";

enum nearness {
    NOT_CODE,
    IN_KERNEL,
    IN_SYSTEM_LIBRARY,
    OWN,
};

static enum nearness nearness_of(const struct profile *profile, const struct frame *frame)
{
    if (!frame_is_code(frame) || frame->kind == FRAME_KERNEL) {
        return frame_is_code(frame) ? IN_KERNEL : NOT_CODE;
    }
    bool of_system =
        fnmatch(SYSTEM_MODULES, profile_string(profile, frame->module), FNM_EXTMATCH) == 0 ||
        fnmatch(SYSTEM_NAMES, profile_string(profile, frame->name), FNM_EXTMATCH) == 0;
    return of_system || frame->kind == FRAME_INTERPRETER ? IN_SYSTEM_LIBRARY : OWN;
}

uint32_t own_frame_of(const struct profile *profile, uint32_t stack)
{
    uint32_t best = STACK_EMPTY;
    enum nearness nearest = NOT_CODE;
    for (; stack != STACK_EMPTY && nearest != OWN; stack = profile->stacks.items[stack].parent) {
        enum nearness nearness = nearness_of(profile, profile_leaf(profile, stack));
        best = nearness > nearest ? stack : best;
        nearest = nearness > nearest ? nearness : nearest;
    }
    return best;
}
