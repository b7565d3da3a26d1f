#include "model/base/unicode.h"

#include "model/base/memory.h"

#include <unistr.h>

enum {
    INCOMPLETE = -2, /* from u8_mbtoucr */
    UNITS_EXAMINED = UNICODE_HEAD_SIZE / UNICODE_LONGEST,
};

/* UTF-32 is first, since its little-endian byte order mark starts with that of UTF-16. */
static const struct wide_encoding WIDE_ENCODINGS[] = {{4, false}, {4, true}, {2, false}, {2, true}};

static bool is_incomplete(const char *bytes, size_t length)
{
    ucs4_t ignored = 0;
    return u8_mbtoucr(&ignored, (const uint8_t *)bytes, length) == INCOMPLETE;
}

struct character utf8_decode(struct span bytes)
{
    ucs4_t code_point = 0;
    int length = u8_mbtoucr(&code_point, (const uint8_t *)bytes.bytes, bytes.length);
    if (length > 0) {
        return (struct character){code_point, (uint32_t)length};
    }
    /* u8_mbtouc gives a length too, but not a browser's in every version of the library. */
    struct character invalid = {UNICODE_INVALID, 1};
    while (invalid.length < bytes.length && is_incomplete(bytes.bytes, invalid.length + 1)) {
        invalid.length++;
    }
    return invalid;
}

size_t utf8_unfinished_length(struct span bytes)
{
    for (size_t length = 1; length < UNICODE_LONGEST && length <= bytes.length; length++) {
        if (is_incomplete(span_end(bytes) - length, length)) {
            return length;
        }
    }
    return 0;
}

void utf8_add(struct text *text, uint32_t code_point)
{
    uint8_t bytes[UNICODE_LONGEST];
    int length = u8_uctomb(bytes, code_point, sizeof bytes);
    text_add(text, bytes, length > 0 ? (size_t)length : 0);
}

static uint32_t unit_at(const struct wide_encoding *encoding, struct span text, size_t index)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes + index * encoding->unit_size;
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding->unit_size; i++) {
        unit = unit << 8 | bytes[encoding->big_endian ? i : encoding->unit_size - 1 - i];
    }
    return unit;
}

/* docs/formats.md promises wide text without a byte order mark too. Profiles and plans are mostly
 * ASCII, and only the right unit size and byte order read them so. */
static bool is_written_in(const struct wide_encoding *encoding, struct span head)
{
    size_t units = head.length / encoding->unit_size;
    if (units > 0 && unit_at(encoding, head, 0) == UNICODE_BYTE_ORDER_MARK) {
        return true;
    }
    units = units < UNITS_EXAMINED ? units : UNITS_EXAMINED;
    size_t ascii = 0;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(encoding, head, i);
        if (unit < '\t') {
            return false;
        }
        ascii += unit < 0x80;
    }
    return ascii > 1 && ascii * 2 > units;
}

const struct wide_encoding *wide_encoding_of(struct span head)
{
    for (size_t i = 0; i < COUNT_OF(WIDE_ENCODINGS); i++) {
        if (is_written_in(&WIDE_ENCODINGS[i], head)) {
            return &WIDE_ENCODINGS[i];
        }
    }
    return NULL;
}

/* `input` holds at least one unit. */
static ucs4_t take_wide_character(const struct wide_encoding *encoding, struct span *input)
{
    ucs4_t code_point = 0;
    uint32_t first = unit_at(encoding, *input, 0);
    int units = 0;
    if (encoding->unit_size == sizeof(uint32_t)) {
        units = u32_mbtouc(&code_point, &first, 1);
    } else {
        bool has_two = input->length >= 2 * sizeof(uint16_t);
        uint16_t pair[] = {(uint16_t)first, (uint16_t)(has_two ? unit_at(encoding, *input, 1) : 0)};
        units = u16_mbtouc(&code_point, pair, has_two ? 2 : 1);
    }
    *input = span_after(*input, (size_t)units * encoding->unit_size);
    return code_point;
}

size_t wide_to_utf8(const struct wide_encoding *encoding, struct span *input, bool is_last,
                    char *output, size_t room)
{
    size_t least = is_last ? encoding->unit_size : UNICODE_LONGEST;
    size_t written = 0;
    while (input->length >= least && written + UNICODE_LONGEST <= room) {
        ucs4_t code_point = take_wide_character(encoding, input);
        written += (size_t)u8_uctomb((uint8_t *)output + written, code_point, UNICODE_LONGEST);
    }
    return written;
}
