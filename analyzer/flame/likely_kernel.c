#include "analyzer/flame/likely_kernel.h"

#include "analyzer/query/groups.h"
#include "analyzer/query/selection.h"

#include <stdlib.h>

bool *likely_kernel_frames(const struct profile *profile)
{
    if (kernel_view(profile) != KERNEL_UNMARKED) {
        return NULL;
    }
    /* By name, since the page colours all of a function's addresses alike. */
    bool *known = memory_new(profile->strings.strings.count, sizeof *known);
    bool *seen_outside = memory_new(profile->strings.strings.count, sizeof *seen_outside);
    struct name_sieve sieve;
    name_sieve_construct(&sieve);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        const char *name = profile_string(profile, frame->name);
        if (frame->kind == FRAME_USER && profile_first_alike(profile, i) == i) {
            known[frame->name] = name_sieve_passes(&sieve, name) && group_knows_kernel_name(name);
        }
    }
    bool *entered = memory_new(profile->stacks.count, sizeof *entered);
    for (uint32_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        const struct frame *frame = profile_leaf(profile, i);
        bool is_code = frame->kind == FRAME_USER;
        entered[i] = entered[profile->stacks.items[i].parent] || (is_code && known[frame->name]);
        seen_outside[frame->name] |= is_code && !entered[i];
    }
    bool *likely = memory_new(profile->frames.count, sizeof *likely);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        likely[i] = frame->kind == FRAME_USER && !seen_outside[frame->name];
    }
    free(entered);
    free(seen_outside);
    free(known);
    return likely;
}
