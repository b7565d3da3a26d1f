#include "collector/runtime/python/codes.h"

#include "collector/runtime/python/line_table.h"
#include "collector/runtime/python/user_walk.h"
#include "model/base/unicode.h"

#include <stdlib.h>

enum {
    TABLE_LIMIT = 64 << 20 /* bytes of one epoch */
};

static void empty_table(struct code_table *table)
{
    for (size_t i = 0; i < table->codes.count; i++) {
        free(table->codes.items[i]);
    }
    free(table->codes.items);
    free(table->frames.items);
    pair_set_release(&table->identities);
    pair_set_release(&table->places);
    *table = (struct code_table){0};
}

void python_codes_release(struct python_codes *codes)
{
    empty_table(&codes->tables[0]);
    empty_table(&codes->tables[1]);
    free(codes->rereader);
    codes->rereader = NULL;
}

static struct python_code *copy_code(const void *record, size_t size)
{
    return memcpy(memory_resize(NULL, size, 1), record, size);
}

void python_codes_add(struct python_codes *codes, const void *record, size_t size)
{
    const struct python_code *code = record;
    struct code_table *table = &codes->tables[code->epoch % 2];
    if (code->epoch > table->epoch) {
        empty_table(table);
        table->epoch = code->epoch;
    }
    if (table->bytes < TABLE_LIMIT &&
        pair_set_add(&table->identities, code->identity, 0) == table->codes.count) {
        ARRAY_PUSH(table->codes, copy_code(record, size));
        table->bytes += size;
    }
}

/* BPF cannot read a page that the process has never touched, as with the names of the modules that
 * are frozen into the interpreter. We can, and such code is never freed. */
static bool reread(struct python_codes *codes, const struct runtime_target *target,
                   const struct python_process *process, struct python_code **code)
{
    if (!codes->rereader) {
        codes->rereader = memory_new(1, sizeof *codes->rereader);
    }
    struct user_walk *user = codes->rereader;
    user->memory = target->memory;
    user->walk.process = *process;
    size_t size = user_walk_describe(user, (*code)->address);
    if (user->walk.code.unread || user->walk.code.parts != (*code)->parts) {
        return false;
    }
    free(*code);
    *code = copy_code(&user->walk.code, size);
    return true;
}

static bool to_utf8(const uint8_t *bytes, struct python_text shape, struct text *text)
{
    if (shape.unit != 1 && shape.unit != 2 && shape.unit != 4) {
        return false;
    }
    for (size_t at = 0; at + shape.unit <= shape.size; at += shape.unit) {
        uint32_t character = 0;
        memcpy(&character, bytes + at, shape.unit);
        bool surrogate = character >> 11 == 0xd800 >> 11;
        bool valid = character != 0 && character <= UNICODE_LAST && !surrogate;
        utf8_add(text, valid ? character : UNICODE_REPLACEMENT);
    }
    return true;
}

/* 0 if the code's names are no strings. */
static uint32_t add_frame(const struct python_code *code, int32_t instruction,
                          const struct python_layout *layout, struct runtime_frames *frames)
{
    struct text name = {0};
    struct text file = {0};
    uint32_t number = 0;
    if (to_utf8(code->name, code->name_text, &name) && name.length > 0 &&
        to_utf8(code->file, code->file_text, &file)) {
        struct bytes lines = {code->lines, code->lines_size};
        struct runtime_frame frame = {
            .function = span_of(text_string(&name)),
            .file = span_of(text_string(&file)),
            .line = layout->linkage == PYTHON_CALL_FOR_EACH
                        ? python_line_3_10(lines, code->first_line, instruction)
                        : python_line_since_3_11(lines, code->first_line, instruction),
            .kind = FRAME_PYTHON,
        };
        number = runtime_frames_add(frames, frame);
    }
    text_release(&name);
    text_release(&file);
    return number;
}

bool python_codes_name(struct python_codes *codes, const struct runtime_target *target,
                       const struct python_process *process, struct python_entry entry,
                       uint32_t *frame)
{
    struct code_table *table = codes->tables;
    uint32_t number = 0;
    if (!pair_set_find(&table->identities, entry.value, 0, &number) &&
        !pair_set_find(&(++table)->identities, entry.value, 0, &number)) {
        return false;
    }
    struct python_code **code = &table->codes.items[number];
    if ((*code)->unread && !reread(codes, target, process, code)) {
        return false;
    }
    /* The frame is still being set up, or is a shim of the interpreter's that never starts. */
    if (entry.instruction < (*code)->first_traceable) {
        *frame = 0;
        return true;
    }
    uint32_t place = pair_set_add(&table->places, number, (uint32_t)entry.instruction);
    if (place == table->frames.count) {
        ARRAY_PUSH(table->frames,
                   add_frame(*code, entry.instruction, &process->layout, target->frames));
    }
    *frame = table->frames.items[place];
    return *frame != 0;
}
