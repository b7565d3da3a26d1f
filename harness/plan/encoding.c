#include "harness/plan/encoding.h"

#include "model/base/escape.h"
#include "model/base/memory.h"

#include <stdlib.h>

#define DOS_END_OF_FILE "\x1a"

/* Latin-1's bytes are the first 256 code points. */
static const struct escape_rule LATIN_1_RULES[] = {
    {UNICODE_INVALID, UNICODE_INVALID, ESCAPE_SHIFT, .base = 0},
    {0},
};

static const struct escape_rule INVISIBLE_RULES[] = {
    {0xa0, 0xa0, ESCAPE_REPLACE, .replacement = " "}, /* the no-break space */
    {UNICODE_BYTE_ORDER_MARK, UNICODE_BYTE_ORDER_MARK, ESCAPE_REPLACE, .replacement = ""},
    {0},
};

/* Fails if the bytes hold a NUL. */
static bool add_plain_text(struct text *text, struct span bytes)
{
    span_drop_suffix(&bytes, DOS_END_OF_FILE);
    struct text valid = {0};
    escape_add(&valid, bytes, LATIN_1_RULES);
    escape_add(text, span_of(text_string(&valid)), INVISIBLE_RULES);
    text_release(&valid);
    return memchr(bytes.bytes, '\0', bytes.length) == NULL;
}

bool encoding_to_utf8(struct text *text, const char *bytes, size_t length)
{
    struct span input = {bytes, length};
    const struct wide_encoding *wide = wide_encoding_of(input);
    if (!wide) {
        return add_plain_text(text, input);
    }
    size_t room = length / wide->unit_size * UNICODE_LONGEST;
    char *utf8 = memory_new(room + 1, 1);
    size_t written = wide_to_utf8(wide, &input, true, utf8, room);
    bool is_text = add_plain_text(text, (struct span){utf8, written}) && input.length == 0;
    free(utf8);
    return is_text;
}
