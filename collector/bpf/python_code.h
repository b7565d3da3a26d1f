/* The part of python_walk.h that reads a code object: its identity, and once its description. */
#pragma once

#include "collector/bpf/python.h"

enum {
    PYTHON_DESCRIPTION_LIMIT = 256 /* in one walk */
};

#define WALK_FUNCTION static inline __attribute__((always_inline))

/* The file that includes python_walk.h defines these. */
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

WALK_FUNCTION void window_fill(struct python_walk *walk, struct python_window *window,
                               uint64_t start, uint64_t end)
{
    uint64_t size = at_most(end - start, PYTHON_WINDOW_SIZE);
    bool copied = walk_read(walk, start, window->bytes, size);
    window->address = start;
    window->size = copied ? size : 0;
    walk->failed |= !copied;
}

/* 0 for an address outside the window. */
WALK_FUNCTION uint64_t window_word(const struct python_window *window, uint64_t address)
{
    uint64_t word = 0;
    uint64_t offset = address - window->address;
    if (offset < window->size) {
        __builtin_memcpy(&word, window->bytes + at_most(offset, PYTHON_WINDOW_SIZE), sizeof word);
    }
    return word;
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
    struct python_window *fields = &walk->of_code;
    uint64_t first_line = code + layout->code_first_line;
    uint64_t lines = code + layout->code_lines;
    window_fill(walk, fields, first_line, lines + sizeof lines);
    identity = mix(identity, (uint32_t)window_word(fields, first_line));
    identity = mix(identity, window_word(fields, lines));
    identity = mix(identity, text_stamp(walk, window_word(fields, code + layout->code_name)));
    uint64_t file = window_word(fields, code + layout->code_file);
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
