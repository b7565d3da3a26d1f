/* Walks the frames of one CPython thread that stands still. It is compiled both as BPF and as
 * ordinary code, so it has no loops: its user calls python_walk_step until that returns false, and
 * at most PYTHON_STEP_LIMIT times. The memory that it reads may hold anything. */
#pragma once

#include "collector/bpf/python.h"

enum {
    PYTHON_STEP_LIMIT = 8192,
    PYTHON_SHORT_SEARCH = 8,        /* threads; the newest come first */
    PYTHON_DESCRIPTION_LIMIT = 256, /* in one walk */
    PYTHON_STATE_SIZE = 512,        /* more than a thread's state takes in 3.10 and 3.11 */
    PYTHON_OWNED_BY_C_STACK = 3,    /* this owner and the later ones mark an entry frame */
    PYTHON_REFERENCE_TAGS = 3,      /* the low bits of a frame's reference to its code */
};

#define WALK_FUNCTION static inline __attribute__((always_inline))

/* The file that includes this one defines these. */
static bool walk_read(struct python_walk *walk, uint64_t address, void *bytes, uint64_t size);
/* Where the identity is kept once its code has been sent. Identities may share a place. */
static uint64_t *walk_sent_slot(struct python_walk *walk, uint64_t identity);
static bool walk_send(struct python_walk *walk, void *record, uint64_t size);

/* The empty statements keep the comparison where the kernel's verifier can follow it. */
WALK_FUNCTION uint64_t at_most(uint64_t value, uint64_t limit)
{
    __asm__ volatile("" : "+r"(value));
    value = value < limit ? value : limit;
    __asm__ volatile("" : "+r"(value));
    return value;
}

WALK_FUNCTION uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* Both processors are little-endian. */
WALK_FUNCTION uint64_t number_at(struct python_walk *walk, uint64_t address, uint64_t size)
{
    uint64_t number = 0;
    walk->failed |= !walk_read(walk, address, &number, size);
    return number;
}

WALK_FUNCTION uint64_t word_at(struct python_walk *walk, uint64_t address)
{
    return number_at(walk, address, sizeof(uint64_t));
}

WALK_FUNCTION struct python_text copy_text(struct python_walk *walk, uint64_t object,
                                           uint8_t *bytes, uint64_t limit)
{
    const struct python_layout *layout = &walk->process.layout;
    uint64_t length = word_at(walk, object + layout->object_length);
    uint64_t state = number_at(walk, object + layout->object_length + 16, 4);
    state >>= layout->text_kind_bit;
    uint64_t unit = state & 7;
    bool compact = state & 8;
    bool ascii = state & 16;
    uint64_t data = !compact ? word_at(walk, object + layout->text_compact)
                             : object + (ascii ? layout->text_ascii : layout->text_compact);
    uint64_t size = at_most(length * unit, limit);
    walk->failed |= !walk_read(walk, data, bytes, size);
    return (struct python_text){(uint32_t)size, (uint32_t)unit};
}

/* Fills in `walk->code` but for its identity, and returns its size. */
WALK_FUNCTION uint64_t python_describe(struct python_walk *walk, uint64_t address)
{
    const struct python_layout *layout = &walk->process.layout;
    struct python_code *code = &walk->code;
    walk->failed = false;
    uint64_t name = word_at(walk, address + layout->code_shown_name);
    uint64_t file = word_at(walk, address + layout->code_file);
    uint64_t lines = word_at(walk, address + layout->code_lines);
    code->kind = PYTHON_RECORD_CODE;
    code->epoch = walk->epoch;
    code->address = address;
    code->parts = mix(mix(mix(0, name), file), lines);
    code->first_line = (int32_t)number_at(walk, address + layout->code_first_line, 4);
    code->first_traceable =
        layout->code_first_traceable
            ? (int32_t)number_at(walk, address + layout->code_first_traceable, 4)
            : INT32_MIN;
    code->name_text = copy_text(walk, name, code->name, PYTHON_NAME_LIMIT);
    code->file_text = copy_text(walk, file, code->file, PYTHON_FILE_LIMIT);
    uint64_t size = at_most(word_at(walk, lines + layout->object_length), PYTHON_LINES_LIMIT);
    code->lines_size = (uint32_t)size;
    bool copied = walk_read(walk, lines + layout->object_length + 16, code->lines, size);
    code->unread = walk->failed || !copied;
    walk->failed = false;
    return offsetof(struct python_code, lines) + size;
}

/* A hash of a str's address, its length, and its own hash or else its last bytes. */
WALK_FUNCTION uint64_t text_stamp(struct python_walk *walk, uint64_t object)
{
    const struct python_layout *layout = &walk->process.layout;
    uint64_t words[2] = {0};
    walk_read(walk, object + layout->object_length, words, sizeof words);
    if (words[1] == UINT64_MAX) {
        walk_read(walk, object + layout->text_ascii + words[0] - sizeof *words, &words[1],
                  sizeof *words);
    }
    return mix(mix(object, words[0]), words[1]);
}

/* Code is freed, and other code takes its address. From 3.12, each has a number of its own. */
WALK_FUNCTION uint64_t identity_of(struct python_walk *walk, uint64_t code)
{
    const struct python_layout *layout = &walk->process.layout;
    uint64_t identity = mix(mix(walk->salt, walk->epoch), code);
    if (layout->code_version) {
        return mix(identity, number_at(walk, code + layout->code_version, 4));
    }
    identity = mix(identity, number_at(walk, code + layout->code_first_line, 4));
    identity = mix(identity, word_at(walk, code + layout->code_lines));
    identity = mix(identity, text_stamp(walk, word_at(walk, code + layout->code_name)));
    uint64_t file = word_at(walk, code + layout->code_file);
    if (file != walk->file) {
        walk->file = file;
        walk->file_stamp = text_stamp(walk, file);
    }
    return mix(identity, walk->file_stamp);
}

WALK_FUNCTION void describe_once(struct python_walk *walk, uint64_t code, uint64_t identity)
{
    uint64_t *sent = walk_sent_slot(walk, identity);
    if (sent && *sent != identity && walk->described < PYTHON_DESCRIPTION_LIMIT) {
        walk->described++;
        walk->code.identity = identity;
        if (walk_send(walk, &walk->code, python_describe(walk, code))) {
            *sent = identity;
        }
    }
}

WALK_FUNCTION int32_t instruction_of(struct python_walk *walk, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = &walk->process.layout;
    if (!layout->code_instructions) {
        return (int32_t)number_at(walk, frame + layout->frame_instruction, 4);
    }
    uint64_t first = code + layout->code_instructions;
    if (layout->frame_copy) {
        uint64_t copy = number_at(walk, frame + layout->frame_copy, 4);
        first = word_at(walk, word_at(walk, code + layout->code_copies) + 8 * (1 + copy));
    }
    return (int32_t)((word_at(walk, frame + layout->frame_instruction) - first) >> 1);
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
    uint64_t code = word_at(walk, frame + walk->process.layout.frame_code);
    code &= ~(uint64_t)PYTHON_REFERENCE_TAGS;
    struct python_entry entry = {.value = identity_of(walk, code)};
    entry.instruction = instruction_of(walk, frame, code);
    if (!walk->failed) {
        add_entry(walk, entry);
        describe_once(walk, code, entry.value);
    }
}

/* Takes the next frame, the next anchor, or in 3.10 one of each. The outermost CFrame is part of
 * the thread's state, and anchors nothing. */
WALK_FUNCTION void step_frames(struct python_walk *walk)
{
    const struct python_layout *layout = &walk->process.layout;
    uint64_t frame = walk->frame;
    bool anchors = walk->cframe && walk->cframe - walk->state >= PYTHON_STATE_SIZE;
    uint64_t outer = anchors ? word_at(walk, walk->cframe + layout->cframe_previous) : 0;
    bool ends_run = outer && layout->linkage == PYTHON_CFRAME_RUNS &&
                    frame == word_at(walk, outer + layout->current_frame);
    if (frame && !ends_run) {
        if (layout->linkage == PYTHON_ENTRY_FRAMES &&
            number_at(walk, frame + layout->frame_owner, 1) >= PYTHON_OWNED_BY_C_STACK) {
            add_anchor(walk, frame);
        } else {
            add_frame(walk, frame);
        }
        walk->frame = word_at(walk, frame + layout->frame_previous);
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
        walk->walking = walk->frame != 0;
    }
    walk->failed = false; /* a state may outlive its thread */
    if (walk->walking) {
        walk->innermost = walk->innermost ? walk->innermost : walk->frame;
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
    walk->searched = 0;
    walk->described = 0;
    walk->walking = false;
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
    walk->stack.end = walk->failed ? PYTHON_TORN : walk->walking ? PYTHON_CUT : PYTHON_WHOLE;
    return offsetof(struct python_stack, entries) +
           at_most(walk->stack.count, PYTHON_ENTRY_LIMIT) * sizeof(struct python_entry);
}
