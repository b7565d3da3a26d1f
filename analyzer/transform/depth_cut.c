#include "analyzer/transform/depth_cut.h"

#include "analyzer/transform/row_copy.h"
#include "model/base/text.h"

#include <stdlib.h>

enum {
    /* Cut stacks share no callers, so each one costs this many frames. */
    FRAMES_KEPT = 1000
};

struct ancestry {
    uint32_t depth;
    uint32_t outermost; /* the stack of only its first frame */
};

static struct ancestry *trace_ancestry(const struct profile *profile)
{
    struct ancestry *ancestry = memory_new(profile->stacks.count, sizeof *ancestry);
    for (uint32_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        struct ancestry parent = ancestry[profile->stacks.items[i].parent];
        ancestry[i] = (struct ancestry){parent.depth + 1, parent.depth ? parent.outermost : i};
    }
    return ancestry;
}

static uint32_t copy_innermost(struct row_copier *copier, struct profile *to,
                               const struct profile *from, uint32_t stack, uint32_t outermost)
{
    uint32_t frames[FRAMES_KEPT];
    for (size_t i = FRAMES_KEPT; i-- > 0; stack = from->stacks.items[stack].parent) {
        frames[i] = row_copier_frame(copier, from->stacks.items[stack].frame);
    }
    uint32_t copy = STACK_EMPTY;
    if (profile_leaf(from, outermost)->kind == FRAME_COMMAND) {
        copy =
            profile_stack(to, copy, row_copier_frame(copier, from->stacks.items[outermost].frame));
    }
    copy = profile_stack(to, copy, profile_named_frame(to, MARKER_INCOMPLETE, FRAME_MARKER));
    for (size_t i = 0; i < FRAMES_KEPT; i++) {
        copy = profile_stack(to, copy, frames[i]);
    }
    return copy;
}

static struct profile *copy_cut(const struct profile *profile, const struct ancestry *ancestry)
{
    struct profile *cut = profile_new_like(profile);
    /* Every sample stays, so the host's counters still describe them. */
    for (size_t i = 0; i < profile->facts.count; i++) {
        facts_set(&cut->facts, profile->facts.items[i].key, profile->facts.items[i].value);
    }
    struct row_copier *copier = row_copier_new(cut, profile);
    struct error overflow; /* cannot happen: the totals stay the same */
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct row row = profile->rows.items[i];
        if (ancestry[row.stack].depth <= PROFILE_DEPTH_LIMIT) {
            row_copier_add(copier, i, row.slice, &overflow);
            continue;
        }
        row.stack = copy_innermost(copier, cut, profile, row.stack, ancestry[row.stack].outermost);
        row.flags = (row.flags & ~(uint32_t)ROW_STITCHED) | ROW_INCOMPLETE;
        row_copier_add_as(copier, i, row, &overflow);
    }
    row_copier_free(copier);
    profile_note(cut, "Stacks of more than %s frames were cut to their innermost %s.",
                 grouped(PROFILE_DEPTH_LIMIT).digits, grouped(FRAMES_KEPT).digits);
    return cut;
}

struct profile *depth_cut(const struct profile *profile)
{
    if (profile->stacks.count <= PROFILE_DEPTH_LIMIT) {
        return NULL;
    }
    struct ancestry *ancestry = trace_ancestry(profile);
    bool too_deep = false;
    for (size_t i = 0; !too_deep && i < profile->rows.count; i++) {
        too_deep = ancestry[profile->rows.items[i].stack].depth > PROFILE_DEPTH_LIMIT;
    }
    struct profile *cut = too_deep ? copy_cut(profile, ancestry) : NULL;
    free(ancestry);
    return cut;
}
