#include "analyzer/read/input/wide_text.h"

#include "model/base/memory.h"
#include "model/base/text.h"

#include <stdlib.h>

enum {
    BYTE_ORDER_MARK = 0xfeff,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_RANGE = 0x400,
    REPLACEMENT = 0xfffd,
    LAST_CHARACTER = 0x10ffff,
    LONGEST_CHARACTER = 4,
    UNITS_TO_JUDGE_BY = 64,
};

struct encoding {
    size_t width;
    bool big_endian;
};

/* UTF-32 is first, since its little-endian mark starts with that of UTF-16. */
static const struct encoding ENCODINGS[] = {{4, false}, {4, true}, {2, false}, {2, true}};

static uint32_t unit_at(const struct encoding *encoding, const char *bytes)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding->width; i++) {
        unit = unit << 8 | (uint8_t)bytes[encoding->big_endian ? i : encoding->width - 1 - i];
    }
    return unit;
}

/* Without a mark, a profile still gives itself away by being mostly ASCII. */
static bool is_in(const struct encoding *encoding, struct span head)
{
    size_t units = head.length / encoding->width;
    if (units > 0 && unit_at(encoding, head.bytes) == BYTE_ORDER_MARK) {
        return true;
    }
    units = units < UNITS_TO_JUDGE_BY ? units : UNITS_TO_JUDGE_BY;
    size_t ascii = 0;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(encoding, head.bytes + i * encoding->width);
        if (unit < '\t') {
            return false;
        }
        ascii += unit < 0x80;
    }
    return ascii > 1 && ascii * 2 > units;
}

static char *put_utf8(char *next, uint32_t character)
{
    if (character < 0x80) {
        *next++ = (char)character;
        return next;
    }
    int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *next++ = (char)(0xff80U >> following | character >> (6 * following));
    while (following-- > 0) {
        *next++ = (char)(0x80 | (character >> (6 * following) & 0x3f));
    }
    return next;
}

/* Takes one character from input that holds a unit or more. */
static uint32_t take_character(const struct encoding *encoding, struct span *input)
{
    uint32_t unit = unit_at(encoding, input->bytes);
    *input = span_after(*input, encoding->width);
    if (unit - HIGH_SURROGATE < SURROGATE_RANGE && input->length >= encoding->width) {
        uint32_t low = unit_at(encoding, input->bytes) - LOW_SURROGATE;
        if (low < SURROGATE_RANGE) {
            *input = span_after(*input, encoding->width);
            return 0x10000 + (unit - HIGH_SURROGATE) * SURROGATE_RANGE + low;
        }
    }
    bool valid = unit - HIGH_SURROGATE >= 2 * SURROGATE_RANGE && unit <= LAST_CHARACTER;
    return valid ? unit : REPLACEMENT;
}

static ssize_t produce(struct stream *stream, char *bytes, size_t room, struct error *err)
{
    const struct encoding *encoding = stream->state;
    struct span whole = stream_peek(stream->below, LONGEST_CHARACTER);
    if (whole.length > 0 && whole.length < encoding->width) {
        error_set(err, "the text is truncated: it ends within a UTF-%zu character",
                  encoding->width * 8);
        error_remedy(err, "Copy the file again.");
        return -1;
    }
    /* A pair of surrogates may lie across two reads. */
    size_t least = stream->below->ended ? encoding->width : LONGEST_CHARACTER;
    struct span input = whole;
    char *next = bytes;
    while (input.length >= least && next + LONGEST_CHARACTER <= bytes + room) {
        next = put_utf8(next, take_character(encoding, &input));
    }
    stream_skip(stream->below, whole.length - input.length);
    return next - bytes;
}

struct stream *wide_text_stream(struct stream *below)
{
    static const struct stream_source source = {produce, NULL};
    struct span head = stream_peek(below, (size_t)UNITS_TO_JUDGE_BY * LONGEST_CHARACTER);
    for (size_t i = 0; i < COUNT_OF(ENCODINGS); i++) {
        if (is_in(&ENCODINGS[i], head)) {
            return stream_new(&source, (void *)&ENCODINGS[i], below);
        }
    }
    return below;
}
