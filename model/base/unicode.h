/* Turns bytes into characters, for the whole program. libunistring does the decoding: unlike iconv
 * and mbrtowc it needs no modules or locales on disk, so it works in the static file. */
#pragma once

#include "model/base/span.h"
#include "model/base/text.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    UNICODE_BYTE_ORDER_MARK = 0xfeff,
    UNICODE_REPLACEMENT = 0xfffd,
    UNICODE_LAST = 0x10ffff,
    UNICODE_INVALID, /* stands for bytes that are not UTF-8 */

    UNICODE_LONGEST = 4,     /* bytes of one character, in any encoding */
    UNICODE_HEAD_SIZE = 256, /* the bytes that wide_encoding_of needs to see */
};

struct character {
    uint32_t code_point;
    uint32_t length; /* in bytes; at least 1 */
};

/* The first character of `bytes`, which must not be empty. An invalid one takes in the bytes that
 * could have begun a valid one, as it does in a browser. */
struct character utf8_decode(struct span bytes);
/* How many bytes at the end begin a character that further bytes could complete. */
size_t utf8_unfinished_length(struct span bytes);
void utf8_add(struct text *text, uint32_t code_point);

static inline bool utf8_is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* UTF-16 or UTF-32, as PowerShell and Windows editors save text. */
struct wide_encoding {
    size_t unit_size;
    bool big_endian;
};

/* The encoding of the text that starts with `head`; NULL if it is not a wide one. */
const struct wide_encoding *wide_encoding_of(struct span head);
/* Writes whole characters from `input` as UTF-8, while they fit in `room`, and takes them off
 * `input`. An invalid one becomes U+FFFD. Unless `is_last`, it leaves a unit that may be half of a
 * surrogate pair. Returns the bytes written. */
size_t wide_to_utf8(const struct wide_encoding *encoding, struct span *input, bool is_last,
                    char *output, size_t room);
