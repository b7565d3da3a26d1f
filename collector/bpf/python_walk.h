/* Walks the frames of one CPython thread that stands still. It is compiled both as BPF and as
 * ordinary code, so it has no loops: its user calls python_walk_step until that returns false, and
 * at most PYTHON_STEP_LIMIT times. The memory that it reads may hold anything. */
#pragma once

#include "collector/bpf/python_code.h"

enum {
    PYTHON_STEP_LIMIT = 8192,
    PYTHON_SHORT_SEARCH = 8,     /* threads; the newest come first */
    PYTHON_STATE_SIZE = 512,     /* more than a thread's state takes in 3.10 and 3.11 */
    PYTHON_OWNED_BY_C_STACK = 3, /* this owner and the later ones mark an entry frame */
    PYTHON_REFERENCE_TAGS = 3,   /* the low bits of a frame's reference to its code */
    PYTHON_FRAMES_BLOCK = 512,   /* divides a page */
};

/* Brings a frame's fields into `walk->of_frames`. From 3.11 a frame's callers usually lie just
 * below it, so the window begins where its block does. */
WALK_FUNCTION void fetch_frame(struct python_walk *walk, uint64_t frame)
{
    const struct python_layout *layout = &walk->process.layout;
    struct python_window *window = &walk->of_frames;
    uint64_t last = layout->frame_owner > layout->frame_instruction ? layout->frame_owner
                                                                    : layout->frame_instruction;
    uint64_t end = frame + (last | (sizeof frame - 1)) + 1;
    if (frame < window->address || end - window->address > window->size) {
        uint64_t below = layout->code_instructions ? frame % PYTHON_FRAMES_BLOCK : 0;
        window_fill(walk, window, frame - below, end);
    }
}

WALK_FUNCTION uint64_t frame_field(const struct python_walk *walk, uint64_t frame, uint64_t offset)
{
    return window_word(&walk->of_frames, frame + offset);
}

WALK_FUNCTION int32_t instruction_of(struct python_walk *walk, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = &walk->process.layout;
    if (!layout->code_instructions) {
        return (int32_t)frame_field(walk, frame, layout->frame_instruction);
    }
    uint64_t first = code + layout->code_instructions;
    if (layout->frame_copy) {
        uint64_t copy = (uint32_t)frame_field(walk, frame, layout->frame_copy);
        first = word_at(walk, word_at(walk, code + layout->code_copies) + 8 * (1 + copy));
    }
    return (int32_t)((frame_field(walk, frame, layout->frame_instruction) - first) >> 1);
}

WALK_FUNCTION void add_entry(struct python_walk *walk, struct python_entry entry)
{
    uint64_t at = at_most(walk->stack.count, PYTHON_ENTRY_LIMIT - 1);
    walk->stack.entries[at] = entry;
    walk->stack.count = (uint32_t)at + 1;
}

WALK_FUNCTION void add_anchor(struct python_walk *walk, uint64_t address)
{
    add_entry(walk, (struct python_entry){.value = address, .is_anchor = true});
}

WALK_FUNCTION void add_frame(struct python_walk *walk, uint64_t frame)
{
    uint64_t code = frame_field(walk, frame, walk->process.layout.frame_code);
    code &= ~(uint64_t)PYTHON_REFERENCE_TAGS;
    struct python_entry entry = {.value = identity_of(walk, code)};
    entry.instruction = instruction_of(walk, frame, code);
    if (!walk->failed) {
        add_entry(walk, entry);
        describe_once(walk, code, entry.value);
    }
}

/* The outermost is part of the thread's state. It anchors nothing, and has none outside it. */
WALK_FUNCTION void read_cframe(struct python_walk *walk, uint64_t cframe)
{
    const struct python_layout *layout = &walk->process.layout;
    bool anchors = cframe && cframe - walk->state >= PYTHON_STATE_SIZE;
    uint64_t outer = anchors ? word_at(walk, cframe + layout->cframe_previous) : 0;
    bool holds_frame = outer && layout->linkage != PYTHON_CALL_FOR_EACH;
    walk->read_cframe = cframe;
    walk->outer_cframe = outer;
    walk->outer_frame = holds_frame ? word_at(walk, outer + layout->current_frame) : 0;
}

/* The loop links its CFrame before it fills it in. If the frames there do not lead to those of its
 * caller, they are left over from an earlier call, and the walk starts again at the caller. */
WALK_FUNCTION void check_innermost_run(struct python_walk *walk)
{
    if (walk->caller && (walk->failed || !walk->frame)) {
        walk->frame = walk->caller;
        walk->cframe = walk->cframe ? walk->callers_cframe : 0;
        walk->stack.count = walk->run_start;
        walk->walking = walk->entering = true;
        walk->failed = false;
    }
    walk->caller = walk->frame == walk->caller ? 0 : walk->caller;
}

/* Takes the next frame, the next anchor, or in 3.10 one of each. */
WALK_FUNCTION void step_frames(struct python_walk *walk)
{
    const struct python_layout *layout = &walk->process.layout;
    uint64_t frame = walk->frame;
    if (walk->cframe != walk->read_cframe) {
        read_cframe(walk, walk->cframe);
    }
    uint64_t outer = walk->outer_cframe;
    bool ends_run = outer && layout->linkage == PYTHON_CFRAME_RUNS && frame == walk->outer_frame;
    if (frame && !ends_run) {
        fetch_frame(walk, frame);
        walk->frame = frame_field(walk, frame, layout->frame_previous);
        if (layout->linkage == PYTHON_ENTRY_FRAMES &&
            (uint8_t)frame_field(walk, frame, layout->frame_owner) >= PYTHON_OWNED_BY_C_STACK) {
            add_anchor(walk, frame);
            walk->failed |= walk->caller && walk->frame != walk->caller;
        } else {
            add_frame(walk, frame);
        }
    }
    if (ends_run || (outer && layout->linkage == PYTHON_CALL_FOR_EACH)) {
        add_anchor(walk, walk->cframe);
        walk->cframe = outer;
    } else if (!frame) {
        walk->walking = false;
        walk->failed |= outer != 0;
    }
}

/* A thread's state has no id in 3.10, and after a fork keeps the parent's for a while, or in 3.11
 * for good. The kernel keeps the one in the C library's struct pthread right. */
WALK_FUNCTION bool is_sampled_thread(struct python_walk *walk, uint64_t thread)
{
    const struct python_layout *layout = &walk->process.layout;
    if (layout->thread_id && number_at(walk, thread + layout->thread_id, 4) == walk->tid) {
        return true;
    }
    uint64_t pthread = word_at(walk, thread + layout->thread_pthread);
    return number_at(walk, pthread + layout->pthread_id, 4) == walk->tid;
}

/* Starts on the frames of a thread's state, if it is the sampled thread's and has any. */
WALK_FUNCTION bool enter_thread(struct python_walk *walk, uint64_t thread)
{
    const struct python_layout *layout = &walk->process.layout;
    if (is_sampled_thread(walk, thread)) {
        uint64_t cframe = layout->thread_cframe ? word_at(walk, thread + layout->thread_cframe) : 0;
        uint64_t holder = cframe && layout->linkage != PYTHON_CALL_FOR_EACH ? cframe : thread;
        walk->state = thread;
        walk->frame = word_at(walk, holder + layout->current_frame);
        walk->cframe = layout->linkage == PYTHON_ENTRY_FRAMES ? 0 : cframe;
        read_cframe(walk, holder == cframe ? cframe : 0);
        walk->callers_cframe = walk->outer_cframe;
        walk->caller = walk->outer_frame;
        walk->run_start = walk->stack.count;
        walk->walking = walk->frame || walk->caller;
    }
    walk->failed = false; /* a state may outlive its thread */
    if (walk->walking) {
        walk->innermost = walk->innermost ? walk->innermost
                          : walk->frame   ? walk->frame
                                          : walk->caller;
        walk->hint = (struct python_hint){.thread = thread};
        walk->search_limit = walk->several ? PYTHON_STEP_LIMIT : 0;
    }
    return walk->walking;
}

WALK_FUNCTION void step_search(struct python_walk *walk)
{
    const struct python_layout *layout = &walk->process.layout;
    uint64_t thread = walk->thread;
    if (!walk->interpreter || walk->searched++ >= walk->search_limit) {
        walk->done = true;
    } else if (thread) {
        walk->thread = word_at(walk, thread + layout->thread_next);
        enter_thread(walk, thread);
    } else {
        walk->interpreter = word_at(walk, walk->interpreter + layout->interpreter_next);
        walk->thread = word_at(walk, walk->interpreter + layout->interpreter_threads);
        walk->failed = false;
    }
}

WALK_FUNCTION void python_walk_begin(struct python_walk *walk)
{
    const struct python_layout *layout = &walk->process.layout;
    walk->stack.kind = PYTHON_RECORD_STACK;
    walk->stack.count = 0;
    walk->innermost = 0;
    walk->file = 0;
    walk->of_frames.size = 0;
    walk->searched = 0;
    walk->described = 0;
    walk->walking = false;
    walk->entering = false;
    walk->done = false;
    walk->search_limit = walk->hint.short_searches ? PYTHON_SHORT_SEARCH : PYTHON_STEP_LIMIT;
    walk->interpreter = word_at(walk, walk->process.runtime + layout->runtime_interpreters);
    walk->thread = word_at(walk, walk->interpreter + layout->interpreter_threads);
    walk->several = word_at(walk, walk->interpreter + layout->interpreter_next) != 0;
    walk->failed = false;
    if (walk->hint.thread && !walk->several) {
        enter_thread(walk, walk->hint.thread);
    }
}

WALK_FUNCTION bool python_walk_step(struct python_walk *walk)
{
    if (walk->walking) {
        step_frames(walk);
        check_innermost_run(walk);
    } else {
        step_search(walk);
    }
    return !walk->done && !walk->failed && walk->stack.count + 2 <= PYTHON_ENTRY_LIMIT;
}

/* Returns the size of `walk->stack`. A thread that runs no Python costs a search of all threads,
 * so it is spared the next few. */
WALK_FUNCTION uint64_t python_walk_end(struct python_walk *walk)
{
    struct python_hint *hint = &walk->hint;
    if (!walk->innermost) {
        hint->short_searches =
            hint->short_searches ? hint->short_searches - 1 : walk->searched / PYTHON_SHORT_SEARCH;
    }
    uint32_t whole = walk->entering ? PYTHON_ENTERING : PYTHON_WHOLE;
    walk->stack.end = walk->failed ? PYTHON_TORN : walk->walking ? PYTHON_CUT : whole;
    return offsetof(struct python_stack, entries) +
           at_most(walk->stack.count, PYTHON_ENTRY_LIMIT) * sizeof(struct python_entry);
}
