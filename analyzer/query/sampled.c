#include "analyzer/query/sampled.h"

#include <stdlib.h>

bool *sampled_stacks(const struct profile *profile)
{
    bool *sampled = memory_new(profile->stacks.count, sizeof *sampled);
    for (size_t i = 0; i < profile->rows.count; i++) {
        sampled[profile->rows.items[i].stack] |= !value_is_zero(profile_value(profile, i));
    }
    for (size_t stack = profile->stacks.count - 1; stack > STACK_EMPTY; stack--) {
        sampled[profile->stacks.items[stack].parent] |= sampled[stack];
    }
    return sampled;
}

bool *sampled_symbols(const struct profile *profile)
{
    bool *stacks = sampled_stacks(profile);
    bool *frames = memory_new(profile->frames.count, sizeof *frames);
    for (size_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        frames[profile->stacks.items[stack].frame] |= stacks[stack];
    }
    free(stacks);
    for (size_t frame = 0; frame < profile->frames.count; frame++) {
        size_t first = profile_first_alike(profile, frame);
        if (first < frame) {
            frames[first] |= frames[frame];
            frames[frame] = false;
        }
    }
    return frames;
}

const char *sampled_command(const struct profile *profile)
{
    bool *sampled = sampled_symbols(profile);
    const char *command = NULL;
    bool several = false;
    for (size_t i = 0; i < profile->frames.count; i++) {
        if (sampled[i] && profile->frames.items[i].kind == FRAME_COMMAND) {
            const char *name = profile_string(profile, profile->frames.items[i].name);
            several |= command && command != name;
            command = name;
        }
    }
    free(sampled);
    return several ? NULL : command;
}
