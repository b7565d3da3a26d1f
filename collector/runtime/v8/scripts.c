#include "collector/runtime/v8/scripts.h"

#include "collector/runtime/v8/string.h"
#include "model/base/span.h"

#include <stdlib.h>

enum {
    LINE_OFFSET = 24, /* these two fields are in the same place in every version */
    SCRIPT_ID = 64,
    CHUNK = 1 << 15,
    LONGEST_SOURCE = 1 << 26,
    LINE_LIMIT = 1 << 22, /* over all scripts; then they are read again as they are needed */
    SCRIPT_LIMIT = 1 << 15,
    LINE_SEPARATOR = 0x2028,
    PARAGRAPH_SEPARATOR = 0x2029,
};

static void add_lines(struct v8_script *script, const uint16_t *units, int32_t count,
                      uint16_t previous)
{
    for (int32_t i = 0; i < count; previous = units[i++]) {
        uint16_t unit = units[i];
        if (unit == '\n' && previous == '\r') {
            script->line_starts.items[script->line_starts.count - 1]++;
        } else if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR ||
                   unit == PARAGRAPH_SEPARATOR) {
            ARRAY_PUSH(script->line_starts, script->length + i + 1);
        }
    }
    script->length += count;
}

/* V8 lists a script's lines only once something has asked for one, so we find them ourselves. */
static void read_lines(struct v8_script *script, const struct v8_heap *heap, uint64_t source)
{
    int32_t length = v8_string_length(heap, source);
    length = length < LONGEST_SOURCE ? length : LONGEST_SOURCE;
    uint16_t *units = memory_new(CHUNK, sizeof *units);
    uint16_t previous = 0;
    while (script->length < length && script->line_starts.count < LINE_LIMIT) {
        int32_t count = length - script->length < CHUNK ? length - script->length : CHUNK;
        if (!v8_string_units(heap, source, script->length, units, count)) {
            break;
        }
        add_lines(script, units, count, previous);
        previous = units[count - 1];
    }
    free(units);
}

/* An ES module is named by its URL. One without escapes is a path already. */
static void read_file_name(struct v8_script *script, const struct v8_heap *heap, uint64_t name)
{
    static const char scheme[] = "file://";
    struct text url = {0};
    v8_string_text(heap, name, &url);
    const char *file = text_string(&url);
    bool is_path = span_starts(span_of(file), scheme) && !strchr(file, '%');
    text_add_string(&script->file, is_path ? file + strlen(scheme) : file);
    text_release(&url);
}

uint64_t v8_script_identity(const struct v8_heap *heap, uint64_t object)
{
    return v8_field(heap, object, SCRIPT_ID);
}

struct v8_script *v8_scripts_find(struct v8_scripts *scripts, const struct v8_heap *heap,
                                  uint64_t object)
{
    if (!v8_as(heap, object, heap->layout.script_type)) {
        return NULL;
    }
    if (scripts->line_count > LINE_LIMIT || scripts->scripts.count > SCRIPT_LIMIT) {
        v8_scripts_release(scripts);
    }
    uint64_t source = v8_field(heap, object, heap->layout.script_source);
    uint64_t identity =
        hash_pair(v8_script_identity(heap, object), (uint64_t)v8_string_length(heap, source));
    uint32_t id = pair_set_add(&scripts->keys, object, identity);
    if (id == scripts->scripts.count) {
        struct v8_script script = {.first_line = v8_integer(v8_field(heap, object, LINE_OFFSET))};
        read_file_name(&script, heap, v8_field(heap, object, heap->layout.script_name));
        read_lines(&script, heap, source);
        scripts->line_count += script.line_starts.count;
        ARRAY_PUSH(scripts->scripts, script);
    }
    return &scripts->scripts.items[id];
}

uint32_t v8_script_line(const struct v8_script *script, int32_t character)
{
    if (character < 0 || character > script->length || script->length == 0) {
        return 0;
    }
    size_t low = 0;
    for (size_t high = script->line_starts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (script->line_starts.items[middle] <= character) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    int64_t line = (int64_t)low + 1 + script->first_line;
    return line > 0 ? (uint32_t)line : 0;
}

void v8_scripts_release(struct v8_scripts *scripts)
{
    for (size_t i = 0; i < scripts->scripts.count; i++) {
        text_release(&scripts->scripts.items[i].file);
        free(scripts->scripts.items[i].line_starts.items);
    }
    free(scripts->scripts.items);
    pair_set_release(&scripts->keys);
    *scripts = (struct v8_scripts){0};
}
