#include "analyzer/flame/markup.h"

#include "model/base/escape.h"

#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum {
    CONTROL_PICTURES = 0x2400,
    CJK_RADICALS = 0x2e80,
};

/* analyzer/flame/viewer/text.js makes the same replacements. */
static const struct escape_rule MARKUP_RULES[] = {
    {0x00, 0x1f, ESCAPE_SHIFT, .base = CONTROL_PICTURES},
    {0x7f, 0x9f, ESCAPE_REPLACE, .replacement = REPLACEMENT_CHARACTER},
    /* These two change the direction of text. */
    {0x202a, 0x202e, ESCAPE_REPLACE, .replacement = REPLACEMENT_CHARACTER},
    {0x2066, 0x2069, ESCAPE_REPLACE, .replacement = REPLACEMENT_CHARACTER},
    /* XML allows neither of these. */
    {0xfffe, 0xffff, ESCAPE_REPLACE, .replacement = REPLACEMENT_CHARACTER},
    {UNICODE_INVALID, UNICODE_INVALID, ESCAPE_REPLACE, .replacement = REPLACEMENT_CHARACTER},
    {0},
};

void markup_clean(struct text *shown, const char *bytes)
{
    text_truncate(shown, 0);
    escape_add(shown, span_of(bytes), MARKUP_RULES);
}

void markup_write_clean(const char *shown, FILE *stream)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (;;) {
        size_t length = strcspn(shown, special);
        fwrite(shown, 1, length, stream);
        if (!shown[length]) {
            return;
        }
        fputs(entities[strchr(special, shown[length]) - special], stream);
        shown += length + 1;
    }
}

void markup_write(const char *bytes, FILE *stream)
{
    struct text shown = {0};
    markup_clean(&shown, bytes);
    markup_write_clean(text_string(&shown), stream);
    text_release(&shown);
}

/* Moves the cursor past one character, and returns the columns that it fills. Of the characters
 * that names hold, nearly all from the CJK radicals on are twice as wide. */
static inline size_t take_columns(const char **cursor)
{
    if ((unsigned char)**cursor < 0x80) {
        (*cursor)++;
        return 1;
    }
    struct character next = utf8_decode((struct span){*cursor, strnlen(*cursor, UNICODE_LONGEST)});
    *cursor += next.length;
    return next.code_point >= CJK_RADICALS && next.code_point != UNICODE_REPLACEMENT ? 2 : 1;
}

size_t markup_columns(const char *shown, size_t length)
{
    size_t columns = 0;
    for (const char *cursor = shown; cursor < shown + length;) {
        columns += take_columns(&cursor);
    }
    return columns;
}

size_t markup_fitting(const char *shown, size_t columns)
{
    const char *end = shown;
    for (const char *cursor = shown; *cursor; end = cursor) {
        size_t needed = take_columns(&cursor);
        if (needed > columns) {
            break;
        }
        columns -= needed;
    }
    return (size_t)(end - shown);
}

size_t markup_fitting_words(const char *shown, size_t columns)
{
    size_t length = markup_fitting(shown, columns);
    const char *space = shown[length] ? memrchr(shown, ' ', length + 1) : NULL;
    return space && space > shown ? (size_t)(space - shown) : length;
}
