#include "analyzer/read/svg/nesting.h"

#include "analyzer/read/input/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CANDIDATES = 64
};

/* As a share of the whole width: flamegraph.pl rounds to a tenth of one of its 1,180 pixels. */
static const double ROUNDING = 0.11 / 1180;
static const double PIXEL_ROUNDING = 0.11;
static const double LABEL_ROUNDING = 0.011;

struct range {
    size_t start;
    size_t end;
};

struct parent_search {
    const struct drawn_box *boxes;
    struct nesting *nesting;
    uint64_t *room; /* by box: the samples that its children have not taken */
    double tolerance;
    double scale;
};

bool box_is_called_all(const struct profile *profile, const struct drawn_box *box)
{
    const char *name = profile_string(profile, box->frame.name);
    return strcmp(name, "all") == 0 || strcmp(name, "all samples") == 0 || !*name;
}

/* The root's row is the outermost one that holds more, or else the one called "all". */
static bool root_is_at_top(const struct drawing *drawing, const struct profile *profile)
{
    const struct drawn_box *boxes = drawing->boxes.items;
    double edges[2] = {boxes->y, boxes->y};
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        edges[0] = fmin(edges[0], boxes[i].y);
        edges[1] = fmax(edges[1], boxes[i].y);
    }
    if (drawing->ours) {
        return boxes->y == edges[0];
    }
    long double held[2] = {0};
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        for (int edge = 0; edge < 2; edge++) {
            if (boxes[i].y == edges[edge]) {
                held[edge] += boxes[i].samples + (box_is_called_all(profile, &boxes[i]) ? 0.5L : 0);
            }
        }
    }
    return held[0] > held[1];
}

static int compare_numbers(double one, double other)
{
    return (one > other) - (one < other);
}

static int compare_starts(const struct drawn_box *one, const struct drawn_box *other)
{
    int order = compare_numbers(one->x, other->x);
    return order ? order : compare_numbers(one->label_x, other->label_x);
}

static int compare_positions(const void *first, const void *second, void *context)
{
    const struct drawing *drawing = context;
    const struct drawn_box *one = first;
    const struct drawn_box *other = second;
    int order = compare_numbers(one->y, other->y);
    if (!drawing->ours) {
        order = order ? order : compare_starts(one, other);
        order = order ? order : compare_numbers(one->width, other->width);
    }
    return order ? order : compare_numbers((double)one->position, (double)other->position);
}

/* Rounding keeps edges in order, so a box with any width has its middle within its parent. */
static bool starts_by(const struct drawn_box *parent, const struct drawn_box *child, bool ours)
{
    if (ours) {
        return parent->position < child->position;
    }
    return child->width > 0 ? parent->x <= child->x + child->width / 2
                            : compare_starts(parent, child) <= 0;
}

/* A box of zero width that starts where `last` does may instead belong at the end of an earlier
 * parent. Labels have a finer position than boxes, and rule that out where they are given. */
static size_t choose_tied_parent(struct parent_search *search, size_t first, size_t last,
                                 const struct drawn_box *child)
{
    if (child->label_x > 0 && (double)child->samples * search->scale > LABEL_ROUNDING) {
        return last;
    }
    size_t chosen = last;
    size_t fitting = 0;
    for (size_t at = last; last - at < MOST_CANDIDATES; at--) {
        const struct drawn_box *parent = &search->boxes[at];
        if (search->room[at] >= child->samples &&
            parent->x + parent->width >= child->x - search->tolerance / 2) {
            chosen = at;
            fitting++;
        }
        if (at == first || compare_starts(parent, child) != 0) {
            break;
        }
    }
    search->nesting->doubtful += fitting > 1;
    return chosen;
}

static bool nest_row(struct parent_search *search, struct range parents, struct range children,
                     bool ours, const struct drawn_box **stray)
{
    const struct drawn_box *boxes = search->boxes;
    size_t last = parents.start;
    for (size_t i = children.start; i < children.end; i++) {
        const struct drawn_box *child = &boxes[i];
        while (last + 1 < parents.end && starts_by(&boxes[last + 1], child, ours)) {
            last++;
        }
        size_t parent = ours || child->width > 0
                            ? last
                            : choose_tied_parent(search, parents.start, last, child);
        if (child->x < boxes[parent].x - search->tolerance ||
            child->x + child->width > boxes[parent].x + boxes[parent].width + search->tolerance) {
            *stray = child;
            return false;
        }
        search->nesting->parents[i] = parent;
        search->room[parent] -=
            child->samples < search->room[parent] ? child->samples : search->room[parent];
    }
    return true;
}

/* flamegraph.pl and inferno put a function's own samples on the left, and its callees after. */
static bool has_gaps_between_boxes(const struct drawing *drawing, const size_t *parents,
                                   double least)
{
    const struct drawn_box *boxes = drawing->boxes.items;
    for (size_t i = 0; i < drawing->boxes.count; i++) {
        size_t parent = parents[i];
        if (parent == NO_BOX) {
            continue;
        }
        bool has_sibling = i + 1 < drawing->boxes.count && parents[i + 1] == parent;
        double next = has_sibling ? boxes[i + 1].x : boxes[parent].x + boxes[parent].width;
        if (next - (boxes[i].x + boxes[i].width) > least) {
            return true;
        }
    }
    return false;
}

static bool nest_rows(struct parent_search *search, const struct drawing *drawing,
                      const struct profile *profile, struct error *err)
{
    const struct drawn_box *boxes = drawing->boxes.items;
    struct range row = {0, 0};
    for (size_t depth = 0; row.end < drawing->boxes.count; depth++) {
        struct range below = row;
        row.start = row.end;
        while (row.end < drawing->boxes.count && boxes[row.end].y == boxes[row.start].y) {
            row.end++;
        }
        if (depth > LIMIT_DEPTH) {
            return limit_refuse_depth(err);
        }
        const struct drawn_box *stray = NULL;
        if (depth > 0 && !nest_row(search, below, row, drawing->ours, &stray)) {
            error_set(err,
                      "the box of \"%.80s\" stands on no other, so the stacks cannot be rebuilt",
                      profile_string(profile, stray->frame.name));
            return error_remedy(err,
                                "Give the SVG as the profiler wrote it, or its folded stacks.");
        }
    }
    return true;
}

bool nesting_find(struct nesting *nesting, struct drawing *drawing, const struct profile *profile,
                  double scale, struct error *err)
{
    struct drawn_box *boxes = drawing->boxes.items;
    size_t count = drawing->boxes.count;
    double direction = root_is_at_top(drawing, profile) ? 1 : -1;
    double widest = 0;
    for (size_t i = 0; i < count; i++) {
        boxes[i].y *= direction;
        widest = fmax(widest, boxes[i].width);
    }
    qsort_r(boxes, count, sizeof *boxes, compare_positions, drawing);

    *nesting = (struct nesting){.parents = memory_new(count, sizeof *nesting->parents)};
    struct parent_search search = {
        .boxes = boxes,
        .nesting = nesting,
        .scale = scale,
        .room = memory_new(count, sizeof *search.room),
        .tolerance = drawing->in_pixels ? PIXEL_ROUNDING : widest * ROUNDING,
    };
    for (size_t i = 0; i < count; i++) {
        nesting->parents[i] = NO_BOX;
        search.room[i] = boxes[i].samples;
    }
    bool nested = nest_rows(&search, drawing, profile, err);
    nesting->has_gaps = nested && has_gaps_between_boxes(drawing, nesting->parents, scale / 2);
    free(search.room);
    return nested;
}
