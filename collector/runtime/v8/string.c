#include "collector/runtime/v8/string.h"

#include "model/base/unicode.h"

enum {
    DEEPEST_PIECE = 64,
    PIECE_LIMIT = 64, /* in one read */
    LONGEST_TEXT = 1024,
    UNCACHED_BIT = 16, /* of an external string's type: only a call gives its characters */
};

/* Characters that lie side by side. */
struct piece {
    uint64_t address;
    int32_t count;
    bool one_byte;
};

int32_t v8_string_length(const struct v8_heap *heap, uint64_t string)
{
    int32_t type = v8_type(heap, string);
    if (type == V8_NO_TYPE || type >= heap->layout.first_non_string_type) {
        return -1;
    }
    uint64_t address = v8_address(string, heap->layout.string_length);
    int32_t length = (int32_t)target_number(heap->memory, address, sizeof length);
    return length < 0 ? -1 : length;
}

/* The address of a flat string's characters, or 0. */
static uint64_t characters_of(const struct v8_heap *heap, uint64_t string, int32_t type)
{
    const struct v8_layout *layout = &heap->layout;
    int32_t representation = type & layout->string_representation_mask;
    if (representation == layout->sequential_tag) {
        return v8_address(string, layout->string_characters);
    }
    return representation == layout->external_tag && !(type & UNCACHED_BIT)
               ? v8_field(heap, string, (int64_t)layout->external_resource + V8_WORD)
               : 0;
}

/* Finds the longest piece of at most `count` characters that begins at `index`. */
static struct piece find_piece(const struct v8_heap *heap, uint64_t string, int64_t index,
                               int32_t count)
{
    const struct v8_layout *layout = &heap->layout;
    for (int depth = 0; depth < DEEPEST_PIECE; depth++) {
        int32_t length = v8_string_length(heap, string);
        if (index < 0 || index >= length) {
            break;
        }
        count = count < length - index ? count : (int32_t)(length - index);
        int32_t type = v8_type(heap, string);
        int32_t representation = type & layout->string_representation_mask;
        if (representation == layout->cons_tag) {
            uint64_t first = v8_field(heap, string, layout->cons_first);
            int32_t first_length = v8_string_length(heap, first);
            bool in_second = first_length >= 0 && index >= first_length;
            string = in_second ? v8_field(heap, string, layout->cons_second) : first;
            index -= in_second ? first_length : 0;
        } else if (representation == layout->sliced_tag) {
            index += v8_integer(v8_field(heap, string, layout->sliced_offset));
            string = v8_field(heap, string, layout->sliced_parent);
        } else if (representation == layout->thin_tag) {
            string = v8_field(heap, string, layout->thin_actual);
        } else {
            uint64_t start = characters_of(heap, string, type);
            bool one_byte = type & layout->one_byte_tag;
            uint64_t skipped = (uint64_t)index * (one_byte ? 1 : 2);
            return (struct piece){start + skipped, start ? count : 0, one_byte};
        }
    }
    return (struct piece){0};
}

static bool read_piece(const struct v8_heap *heap, struct piece piece, uint16_t *units)
{
    size_t count = (size_t)piece.count;
    if (!target_read(heap->memory, piece.address, units, piece.one_byte ? count : 2 * count)) {
        return false;
    }
    for (size_t i = piece.one_byte ? count : 0; i-- > 0;) {
        units[i] = ((const uint8_t *)units)[i]; /* Latin-1 is the start of Unicode */
    }
    return true;
}

bool v8_string_units(const struct v8_heap *heap, uint64_t string, int32_t first, uint16_t *units,
                     int32_t count)
{
    for (int32_t done = 0, pieces = 0; done < count; pieces++) {
        struct piece piece = find_piece(heap, string, (int64_t)first + done, count - done);
        if (pieces == PIECE_LIMIT || piece.count == 0 || !read_piece(heap, piece, units + done)) {
            return false;
        }
        done += piece.count;
    }
    return true;
}

bool v8_string_text(const struct v8_heap *heap, uint64_t string, struct text *text)
{
    static const struct wide_encoding utf16 = {.unit_size = sizeof(uint16_t)};
    uint16_t units[LONGEST_TEXT];
    char bytes[UNICODE_LONGEST * LONGEST_TEXT];
    int32_t length = v8_string_length(heap, string);
    length = length < LONGEST_TEXT ? length : LONGEST_TEXT;
    text_truncate(text, 0);
    if (length < 0 || !v8_string_units(heap, string, 0, units, length)) {
        return false;
    }
    struct span wide = {(const char *)units, (size_t)length * sizeof *units};
    text_add(text, bytes, wide_to_utf8(&utf16, &wide, true, bytes, sizeof bytes));
    return true;
}
