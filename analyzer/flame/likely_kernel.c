#include "analyzer/flame/likely_kernel.h"

#include "analyzer/query/groups.h"
#include "analyzer/query/selection.h"

#include <stdlib.h>

bool *likely_kernel_frames(const struct profile *profile)
{
    if (kernel_view(profile) != KERNEL_UNMARKED) {
        return NULL;
    }
    bool *known = memory_new(profile->frames.count, sizeof *known);
    bool *likely = memory_new(profile->frames.count, sizeof *likely);
    struct name_sieve sieve;
    name_sieve_construct(&sieve);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        const char *name = profile_string(profile, frame->name);
        likely[i] = frame->kind == FRAME_USER;
        known[i] = likely[i] && name_sieve_passes(&sieve, name) && group_knows_kernel_name(name);
    }
    bool *entered = memory_new(profile->stacks.count, sizeof *entered);
    for (size_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        entered[i] = entered[stack.parent] || known[stack.frame];
        likely[stack.frame] &= entered[i];
    }
    free(entered);
    free(known);
    return likely;
}
