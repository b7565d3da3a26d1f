#include "analyzer/read/svg/rebuild.h"

#include "analyzer/read/input/inference.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/svg/nesting.h"
#include "model/base/text.h"
#include "model/frame_label.h"

#include <math.h>
#include <stdlib.h>

/* By default the tools leave out boxes narrower than these: flamegraph.pl by pixels, inferno by
 * share. */
static const double USUAL_NARROWEST_PIXELS = 0.1;
static const double USUAL_NARROWEST_SHARE = 0.001;

/* A box's self counts: its own, less those of its children. */
struct self_counts {
    uint64_t samples;
    uint64_t weight;
    uint32_t children;
    uint64_t excess; /* by which its children have more than it has */
    uint32_t stack;
};

static const struct drawn_box *widest_counted(const struct drawing *drawing)
{
    const struct drawn_box *widest = NULL;
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        const struct drawn_box *box = &drawing->boxes.items[i];
        if (box->counted && box->samples > 0 && box->width > (widest ? widest->width : 0)) {
            widest = box;
        }
    }
    return widest;
}

static void count_by_width(struct drawing *drawing, struct profile *profile, double scale)
{
    size_t estimated = 0;
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        struct drawn_box *box = &drawing->boxes.items[i];
        if (!box->counted) {
            box->samples = box->weight = (uint64_t)fmin(round(box->width / scale), 0x1p62);
            estimated++;
        }
    }
    if (estimated > 0) {
        profile_note(profile, "%s of the boxes have no count in their title, and were measured.",
                     grouped(estimated).digits);
    }
}

static uint64_t subtract_to_zero(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

static bool subtract_children(const struct drawing *drawing, const size_t *parents,
                              struct self_counts *self, struct profile *profile, struct error *err)
{
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        const struct drawn_box *box = &drawing->boxes.items[i];
        self[i] = (struct self_counts){.samples = box->samples, .weight = box->weight};
        if (parents[i] != NO_BOX) {
            struct self_counts *parent = &self[parents[i]];
            parent->excess += subtract_to_zero(box->samples, parent->samples);
            parent->samples = subtract_to_zero(parent->samples, box->samples);
            parent->weight = subtract_to_zero(parent->weight, box->weight);
            parent->children++;
        }
    }
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        const struct drawn_box *box = &drawing->boxes.items[i];
        /* With --factor, or with fractions in the input, each count is rounded on its own. */
        if (self[i].excess > self[i].children + box->samples / 100) {
            error_set(err,
                      "the boxes on \"%.80s\" count more than it does, so the stacks cannot "
                      "be rebuilt",
                      profile_string(profile, box->frame.name));
            return error_remedy(err,
                                "Give the SVG as the profiler wrote it, or its folded stacks.");
        }
        if (self[i].excess > 0) {
            profile_note(profile, "The counts in the graph do not quite add up, so ours are a "
                                  "little higher than its titles say.");
        }
    }
    return true;
}

/* The tools do not say whether they left boxes out. They did not if the smallest possible box is
 * there, and probably not if it would have been wide enough and nothing has left a gap. */
static bool may_lack_boxes(const struct drawing *drawing, const struct nesting *nesting,
                           const struct profile *profile, double scale)
{
    uint64_t smallest = UINT64_MAX;
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        uint64_t samples = drawing->boxes.items[i].samples;
        smallest = samples > 0 && samples < smallest ? samples : smallest;
    }
    uint64_t step = common_factor_of_counts(profile);
    bool too_narrow = drawing->in_pixels ? (double)step * scale < USUAL_NARROWEST_PIXELS
                                         : (double)step / (double)profile_total(profile).samples <
                                               USUAL_NARROWEST_SHARE;
    return smallest > step && (too_narrow || nesting->has_gaps);
}

/* In a reversed graph the way down from a box is the way from a stack's root to its leaf. */
static bool find_reversed_stack(const struct drawing *drawing, const size_t *parents, size_t box,
                                struct profile *profile, uint32_t *stack, struct error *err)
{
    for (*stack = STACK_EMPTY; parents[box] != NO_BOX; box = parents[box]) {
        uint32_t frame = profile_frame(profile, drawing->boxes.items[box].frame);
        *stack = profile_stack(profile, *stack, frame);
    }
    return profile->stacks.count <= LIMIT_BOXES ||
           error_set(err, "turned upright, the graph has more than the limit of %s boxes",
                     grouped(LIMIT_BOXES).digits);
}

static bool add_rows(const struct drawing *drawing, const size_t *parents, struct self_counts *self,
                     struct profile *profile, struct error *err)
{
    const struct drawn_box *boxes = drawing->boxes.items;
    bool has_whole = (drawing->boxes.count == 1 || parents[1] != NO_BOX) &&
                     (drawing->ours || box_is_called_all(profile, boxes));
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        bool is_whole = has_whole && i == 0;
        if (!is_whole && !drawing->reversed) {
            uint32_t below = parents[i] == NO_BOX ? STACK_EMPTY : self[parents[i]].stack;
            self[i].stack = profile_stack(profile, below, profile_frame(profile, boxes[i].frame));
        }
        if (self[i].samples == 0 && self[i].weight == 0) {
            continue;
        }
        struct row row = {self[i].stack, .cpu = NO_CPU};
        if (is_whole) {
            uint32_t frame = profile_named_frame(profile, MARKER_NOT_DRAWN, FRAME_MARKER);
            row.stack = profile_stack(profile, STACK_EMPTY, frame);
            profile->quality.lower_bounds = true;
        } else if (drawing->reversed &&
                   !find_reversed_stack(drawing, parents, i, profile, &row.stack, err)) {
            return false;
        }
        if (!profile_add(profile, row, (struct value){self[i].samples, self[i].weight}, err)) {
            return false;
        }
    }
    return true;
}

bool drawing_rebuild(struct drawing *drawing, struct profile *profile, struct error *err)
{
    const struct drawn_box *widest = widest_counted(drawing);
    if (!widest) {
        error_set(err,
                  "it is an SVG, but not a flame graph: no box has a title that counts samples");
        return error_remedy(err, "Give a graph of flamegraph.pl, inferno or this program.");
    }
    double scale = widest->width / (double)widest->samples;
    count_by_width(drawing, profile, scale);

    struct nesting nesting;
    struct self_counts *self = memory_new(drawing->boxes.count, sizeof *self);
    bool done = nesting_find(&nesting, drawing, profile, scale, err) &&
                subtract_children(drawing, nesting.parents, self, profile, err) &&
                add_rows(drawing, nesting.parents, self, profile, err);
    if (done) {
        profile->quality.lower_bounds |=
            drawing->ours ? drawing->omitted : may_lack_boxes(drawing, &nesting, profile, scale);
        infer_quality(profile);
    }
    if (nesting.doubtful > 0) {
        profile_note(profile, "%s of the boxes are too narrow to be sure of their callers.",
                     grouped(nesting.doubtful).digits);
    }
    free(self);
    free(nesting.parents);
    return done;
}
