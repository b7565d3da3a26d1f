#include "harness/plan/encoding.h"

#include "analyzer/output/printable.h"
#include "analyzer/read/input/wide_text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static void add_clean(struct text *text, const char *next)
{
    while (*next) {
        size_t length = printable_character_length(next);
        unsigned char byte = (unsigned char)*next;
        const char latin[] = {(char)(0xc0 | byte >> 6), (char)(0x80 | (byte & 0x3f))};
        struct span character = length ? (struct span){next, length} : (struct span){latin, 2};
        if (span_is(character, NO_BREAK_SPACE)) {
            text_add_char(text, ' ');
        } else if (!span_is(character, BYTE_ORDER_MARK)) {
            text_add(text, character.bytes, character.length);
        }
        next += length ? length : 1;
    }
}

bool encoding_to_utf8(struct text *text, const char *bytes, size_t length)
{
    struct stream *stream = wide_text_stream(stream_from_bytes((struct span){bytes, length}));
    struct text narrow = {0};
    for (struct span piece; (piece = stream_peek(stream, 1)).length > 0;) {
        text_add(&narrow, piece.bytes, piece.length);
        stream_skip(stream, piece.length);
    }
    /* The end-of-file mark of DOS. */
    if (narrow.length > 0 && narrow.bytes[narrow.length - 1] == '\x1a') {
        text_truncate(&narrow, narrow.length - 1);
    }
    struct error ignored;
    bool is_text = stream_check(stream, &ignored) && strlen(text_string(&narrow)) == narrow.length;
    text_add_string(text, "");
    add_clean(text, text_string(&narrow));
    text_release(&narrow);
    stream_free(stream);
    return is_text;
}
