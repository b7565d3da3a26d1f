#include "analyzer/output/printable.h"

/* Gives the length, which is 0 for overlong forms, surrogates and all else that is not UTF-8. */
static size_t decode(const unsigned char *bytes, uint32_t *point)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    *point = bytes[0];
    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) {
        return 0;
    }
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        *point = *point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *point >= 0xd800 && *point < 0xe000;
    return *point < lowest[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

size_t printable_character_length(const char *bytes)
{
    uint32_t point = 0;
    return decode((const unsigned char *)bytes, &point);
}

static bool is_control(uint32_t point)
{
    bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point < ' ' || (point >= 0x7f && point < 0xa0) || reorders;
}

void printable_add(struct text *text, const char *string)
{
    for (const unsigned char *next = (const unsigned char *)string; *next;) {
        uint32_t point = 0;
        size_t length = decode(next, &point);
        if (length == 0 || is_control(point)) {
            text_add_format(text, "\\x%02x", *next++);
        } else {
            text_add(text, next, length);
            next += length;
        }
    }
}
