#include "analyzer/annotate/hottest.h"

#include <stdlib.h>

enum {
    MOST_FUNCTIONS = 20,
    LEAST_SHARE_DIVISOR = 200,
};

struct name_list hottest_to_annotate(const struct profile *profile)
{
    size_t names = profile->strings.strings.count;
    uint64_t *weights = memory_new(names, sizeof *weights);
    for (size_t row = 0; row < profile->rows.count; row++) {
        for (uint32_t stack = profile->rows.items[row].stack; stack != STACK_EMPTY;
             stack = profile->stacks.items[stack].parent) {
            const struct frame *frame = profile_leaf(profile, stack);
            if (frame->kind != FRAME_KERNEL && (frame->address || frame->line)) {
                weights[frame->name] += profile_value(profile, row).weight;
            }
            /* An interpreter works for the function that it runs. */
            if (!frame->inlined && frame->kind != FRAME_INTERPRETER) {
                break;
            }
        }
    }
    struct name_list hottest = {0};
    while (hottest.names.count < MOST_FUNCTIONS) {
        uint32_t best = 0;
        for (uint32_t name = 1; name < names; name++) {
            best = weights[name] > weights[best] ? name : best;
        }
        if (weights[best] <= profile_total(profile).weight / LEAST_SHARE_DIVISOR) {
            break;
        }
        ARRAY_PUSH(hottest.names, profile_string(profile, best));
        weights[best] = 0;
    }
    free(weights);
    return hottest;
}
