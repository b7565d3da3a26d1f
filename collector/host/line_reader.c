#include "collector/host/line_reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool refill(struct line_reader *reader)
{
    size_t kept = reader->end - reader->start;
    if (kept == sizeof reader->buffer) {
        reader->skipping = true;
        kept = 0;
    }
    memmove(reader->buffer, reader->buffer + reader->start, kept);
    reader->start = 0;
    reader->end = kept;
    size_t room = sizeof reader->buffer - kept;
    ssize_t got = TEMP_FAILURE_RETRY(read(reader->descriptor, reader->buffer + kept,
                                          room < reader->remaining ? room : reader->remaining));
    if (got <= 0) {
        return false;
    }
    reader->end += (size_t)got;
    reader->remaining -= (size_t)got;
    return true;
}

char *line_reader_next(struct line_reader *reader)
{
    for (;;) {
        char *line = reader->buffer + reader->start;
        char *end = memchr(line, '\n', reader->end - reader->start);
        if (!end) {
            if (!refill(reader)) {
                return NULL;
            }
            continue;
        }
        reader->start += (size_t)(end + 1 - line);
        if (reader->skipping) {
            reader->skipping = false;
            continue;
        }
        while (end > line && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t')) {
            end--;
        }
        *end = '\0';
        return strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line;
    }
}

static char *skip_blanks(char *at)
{
    while (*at == ' ' || *at == '\t') {
        at++;
    }
    return at;
}

bool line_take_hex(char **cursor, uint64_t *number)
{
    /* One more than the digit's value. strtoull would be a fifth of the cost of kallsyms. */
    static const uint8_t DIGITS[256] = {
        ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,
        ['6'] = 7,  ['7'] = 8,  ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
        ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
        ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
    };
    char *first = skip_blanks(*cursor);
    if (first[0] == '0' && (first[1] == 'x' || first[1] == 'X')) {
        first += 2;
    }
    char *at = first;
    uint64_t value = 0;
    for (unsigned digit; (digit = DIGITS[(uint8_t)*at]); at++) {
        value = value << 4 | (digit - 1);
    }
    *number = value;
    *cursor = skip_blanks(at);
    return at > first && at - first <= 16 && *cursor > at;
}
