/* Linked around the product, this replays each recorded sample through libunwind as well as the
 * rule cache, and tells on standard error how they compare. */
#include "collector/unwind/unwinder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__typeof__(unwinder_walk) __real_unwinder_walk, __wrap_unwinder_walk;
__typeof__(unwinder_free) __real_unwinder_free, __wrap_unwinder_free;

static struct unwinder *reference;
static struct call_chain expected;
static size_t samples;
static size_t frames;
static size_t differences;

static void print_chain(const char *title, const struct call_chain *chain, enum unwind_end end)
{
    fprintf(stderr, "%s, ending by %d:", title, end);
    for (size_t i = 0; i < chain->frames.count; i++) {
        struct code_address code = chain->frames.items[i];
        fprintf(stderr, " %s+%" PRIx64, code.module ? module_path(code.module) : "", code.address);
    }
    fputc('\n', stderr);
}

enum unwind_end __wrap_unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                                     const struct stack_copy *stack, struct walk *walk,
                                     struct call_chain *chain)
{
    if (!reference) {
        struct error err;
        reference = unwinder_new(unwinder_arch(unwinder), &err);
        unwinder_become_reference(reference);
    }
    struct walk again = *walk;
    expected.frames.count = 0;
    enum unwind_end expected_end = __real_unwinder_walk(reference, space, stack, &again, &expected);
    enum unwind_end end = __real_unwinder_walk(unwinder, space, stack, walk, chain);
    samples++;
    frames += chain->frames.count;
    if (end != expected_end || chain->frames.count != expected.frames.count ||
        memcmp(chain->frames.items, expected.frames.items,
               chain->frames.count * sizeof *chain->frames.items) != 0) {
        differences++;
        print_chain("rule cache", chain, end);
        print_chain("libunwind", &expected, expected_end);
    }
    return end;
}

void __wrap_unwinder_free(struct unwinder *unwinder)
{
    fprintf(stderr, "Compared %zu walks of %zu frames: %zu differ\n", samples, frames, differences);
    free(expected.frames.items);
    expected = (struct call_chain){0};
    __real_unwinder_free(reference);
    reference = NULL;
    __real_unwinder_free(unwinder);
}
