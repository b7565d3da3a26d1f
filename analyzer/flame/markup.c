#include "analyzer/flame/markup.h"

#include <string.h>

static const uint32_t INVALID = UINT32_MAX;

/* Reads one character and moves past it. Of a broken one it takes the bytes that could have begun
 * a whole one, as browsers do. */
static uint32_t next_character(const char **cursor)
{
    unsigned char lead = (unsigned char)*(*cursor)++;
    if (lead < 0x80) {
        return lead;
    }
    if (lead < 0xc2 || lead > 0xf4) {
        return INVALID;
    }
    int following = 1 + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t character = lead & (0x3fU >> following);
    unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (; following > 0; following--, (*cursor)++) {
        unsigned char byte = (unsigned char)**cursor;
        if (byte < lowest || byte > highest) {
            return INVALID;
        }
        character = character << 6 | (byte & 0x3fU);
        lowest = 0x80;
        highest = 0xbf;
    }
    return character;
}

static bool cannot_be_shown(uint32_t character)
{
    return character == INVALID || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
           character == 0xffff;
}

void markup_clean(struct text *shown, const char *bytes)
{
    text_truncate(shown, 0);
    const char *plain = bytes;
    while (*bytes) {
        const char *start = bytes;
        uint32_t character = next_character(&bytes);
        if (character >= ' ' && !cannot_be_shown(character)) {
            continue;
        }
        text_add(shown, plain, (size_t)(start - plain));
        plain = bytes;
        if (character < ' ') {
            text_add(shown, (unsigned char[]){0xe2, 0x90, (unsigned char)(0x80 + character)}, 3);
        } else {
            text_add_string(shown, "\xef\xbf\xbd");
        }
    }
    text_add_string(shown, plain);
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

void markup_write_base64(const struct text *bytes, FILE *stream)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *input = (const unsigned char *)bytes->bytes;
    char output[16 * 1024];
    size_t used = 0;
    for (size_t at = 0; at < bytes->length; at += 3) {
        size_t left = bytes->length - at;
        uint32_t bits = (uint32_t)input[at] << 16 | (left > 1 ? (uint32_t)input[at + 1] << 8 : 0) |
                        (left > 2 ? input[at + 2] : 0);
        output[used++] = digits[bits >> 18];
        output[used++] = digits[bits >> 12 & 63];
        output[used++] = (char)(left > 1 ? digits[bits >> 6 & 63] : '=');
        output[used++] = (char)(left > 2 ? digits[bits & 63] : '=');
        if (used == sizeof output || left <= 3) {
            fwrite(output, 1, used, stream);
            used = 0;
        }
    }
}

/* From the CJK radicals on, nearly all that names hold is twice as wide. */
static size_t columns_of(uint32_t character)
{
    return character >= 0x2e80 && character != 0xfffd ? 2 : 1;
}

size_t markup_columns(const char *shown, size_t length)
{
    size_t columns = 0;
    for (const char *cursor = shown; cursor < shown + length;) {
        columns += columns_of(next_character(&cursor));
    }
    return columns;
}

size_t markup_fitting(const char *shown, size_t columns)
{
    const char *end = shown;
    for (const char *cursor = shown; *cursor; end = cursor) {
        size_t needed = columns_of(next_character(&cursor));
        if (needed > columns) {
            break;
        }
        columns -= needed;
    }
    return (size_t)(end - shown);
}
