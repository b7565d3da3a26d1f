#include "collector/runtime/python/placement.h"

#include <stdlib.h>

static bool is_interpreter(const struct interpreter *interpreter, struct code_address frame)
{
    return frame.module == interpreter->target->module;
}

/* The compiler moves the loop's rare paths out of its symbol, so this can miss one. */
static bool is_in_loop(const struct interpreter *interpreter, struct code_address frame)
{
    return is_interpreter(interpreter, frame) &&
           frame.address - interpreter->build.loop_start < interpreter->build.loop_size;
}

static size_t count_loops(const struct interpreter *interpreter,
                          const struct runtime_sample *sample, size_t first, size_t past)
{
    size_t count = 0;
    for (size_t at = first; at < past; at++) {
        count += is_in_loop(interpreter, sample->frames[at]);
    }
    return count;
}

/* By the frame's extent on the stack where that is known, and otherwise by its function. */
static bool holds(const struct interpreter *interpreter, const struct runtime_sample *sample,
                  size_t at, uint64_t anchor)
{
    struct code_address frame = sample->frames[at];
    uint64_t end = at + 1 < sample->frame_count ? sample->frames[at + 1].stack_pointer : 0;
    if (anchor < frame.stack_pointer) {
        return false;
    }
    return frame.stack_pointer && end ? is_interpreter(interpreter, frame) && anchor < end
                                      : is_in_loop(interpreter, frame);
}

/* The position of the next anchor's native frame, or else the count of frames. */
static size_t find_runner(const struct interpreter *interpreter,
                          const struct runtime_sample *sample, uint64_t anchor)
{
    size_t known = interpreter->runners.count;
    size_t at = known ? interpreter->runners.items[known - 1] + 1 : 0;
    while (at < sample->frame_count && !holds(interpreter, sample, at, anchor)) {
        at++;
    }
    return at < sample->frame_count ? at : sample->frame_count;
}

/* An anchor that no native frame holds must lie beyond the end of a cut stack. The exception is an
 * outermost one, which greenlet makes for itself. */
static bool add_anchor(struct interpreter *interpreter, const struct runtime_sample *sample,
                       uint64_t anchor, bool outermost)
{
    size_t runner = find_runner(interpreter, sample, anchor);
    if (runner < sample->frame_count ||
        (!sample->whole && anchor >= sample->frames[sample->frame_count - 1].stack_pointer)) {
        ARRAY_PUSH(interpreter->runners, runner);
        return true;
    }
    return outermost;
}

static bool read_entries(struct interpreter *interpreter, struct python_codes *codes,
                         const struct python_stack *stack, const struct runtime_sample *sample)
{
    interpreter->frames.count = 0;
    interpreter->runners.count = 0;
    for (uint32_t i = 0; i < stack->count; i++) {
        struct python_entry entry = stack->entries[i];
        struct placed_frame placed = {.anchor = interpreter->runners.count};
        if (entry.is_anchor) {
            if (!add_anchor(interpreter, sample, entry.value, i + 1 == stack->count)) {
                return false;
            }
        } else if (python_codes_name(codes, interpreter->target, &interpreter->build.process, entry,
                                     &placed.frame)) {
            ARRAY_PUSH(interpreter->frames, placed);
        } else {
            return false;
        }
    }
    return true;
}

/* 3.10 changes its two lists one after the other, so one can be longer at its inner end. */
static void pair_from_outermost(struct interpreter *interpreter)
{
    size_t anchor = interpreter->runners.count;
    for (size_t i = interpreter->frames.count; i-- > 0;) {
        anchor -= anchor > 0;
        interpreter->frames.items[i].anchor = anchor;
    }
}

/* The walk ended amid a run of frames, which the next call of the loop runs. */
static void anchor_last_run(struct interpreter *interpreter, const struct runtime_sample *sample)
{
    size_t known = interpreter->runners.count;
    size_t at = known ? interpreter->runners.items[known - 1] + 1 : 0;
    while (at < sample->frame_count && !is_in_loop(interpreter, sample->frames[at])) {
        at++;
    }
    ARRAY_PUSH(interpreter->runners, at < sample->frame_count ? at : sample->frame_count);
}

/* Every frame needs an anchor. And only the innermost call of the loop can lack one, while it
 * begins or ends. */
static bool is_consistent(const struct interpreter *interpreter,
                          const struct runtime_sample *sample)
{
    size_t frames = interpreter->frames.count;
    if (frames > 0 && interpreter->frames.items[frames - 1].anchor >= interpreter->runners.count) {
        return false;
    }
    return interpreter->runners.count > 0
               ? count_loops(interpreter, sample, 0, interpreter->runners.items[0]) <= 1
               : count_loops(interpreter, sample, 1, sample->frame_count) == 0;
}

static void merge(const struct interpreter *interpreter, const struct runtime_sample *sample,
                  bool cut, struct call_chain *merged)
{
    const struct placed_frame *next = interpreter->frames.items;
    const struct placed_frame *end = next + interpreter->frames.count;
    for (size_t at = 0; at <= sample->frame_count; at++) {
        bool runs_python = false;
        for (; next < end && interpreter->runners.items[next->anchor] == at; next++) {
            runs_python = true;
            if (next->frame) {
                ARRAY_PUSH(merged->frames, (struct code_address){.named = next->frame});
            }
        }
        if (at == sample->frame_count || (cut && next == end)) {
            return;
        }
        struct code_address native = sample->frames[at];
        native.interpreter |=
            runs_python || (interpreter->has_own_file && is_interpreter(interpreter, native));
        ARRAY_PUSH(merged->frames, native);
    }
}

enum placement python_place(struct interpreter *interpreter, struct python_codes *codes,
                            const struct python_stack *stack, const struct runtime_sample *sample,
                            struct call_chain *merged)
{
    if (!stack) {
        return count_loops(interpreter, sample, 0, sample->frame_count) > 0 ? FRAMES_MISSED
                                                                            : NOTHING_TO_PLACE;
    }
    bool torn = stack->end == PYTHON_TORN ||
                (stack->end == PYTHON_ENTERING && !is_in_loop(interpreter, sample->frames[0]));
    if (torn || !read_entries(interpreter, codes, stack, sample)) {
        return FRAMES_MISSED;
    }
    bool cut = stack->end == PYTHON_CUT;
    if (cut) {
        anchor_last_run(interpreter, sample);
    } else if (interpreter->build.process.layout.linkage == PYTHON_CALL_FOR_EACH) {
        pair_from_outermost(interpreter);
    }
    if (!is_consistent(interpreter, sample)) {
        return FRAMES_MISSED;
    }
    if (interpreter->frames.count == 0) {
        return NOTHING_TO_PLACE;
    }
    merge(interpreter, sample, cut, merged);
    return cut ? PLACED_CUT : PLACED;
}

void interpreter_release(struct interpreter *interpreter)
{
    free(interpreter->frames.items);
    free(interpreter->runners.items);
}
