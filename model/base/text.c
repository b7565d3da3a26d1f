#include "model/base/text.h"

#include "model/base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void make_room(struct text *text, size_t length)
{
    size_t wanted = text->length + length + 1;
    if (wanted > text->capacity || !text->bytes) {
        text->bytes = array_grow(text->bytes, &text->capacity, wanted, 1);
    }
}

void text_add(struct text *text, const void *bytes, size_t length)
{
    make_room(text, length);
    if (length > 0) {
        memcpy(text->bytes + text->length, bytes, length);
    }
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add_string(struct text *text, const char *string)
{
    text_add(text, string, strlen(string));
}

void text_add_char(struct text *text, char character)
{
    text_add(text, &character, 1);
}

void text_add_format(struct text *text, const char *format, ...)
{
    make_room(text, 64);
    for (;;) {
        size_t room = text->capacity - text->length;
        va_list values;
        va_start(values, format);
        int length = vsnprintf(text->bytes + text->length, room, format, values);
        va_end(values);
        if (length < 0) {
            out_of_memory();
        }
        if ((size_t)length < room) {
            text->length += (size_t)length;
            return;
        }
        make_room(text, (size_t)length);
    }
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->bytes[length] = '\0';
    }
}

const char *text_string(const struct text *text)
{
    return text->bytes ? text->bytes : "";
}

void text_release(struct text *text)
{
    free(text->bytes);
    *text = (struct text){0};
}

struct number_text grouped(uint64_t number)
{
    char plain[24];
    int length = snprintf(plain, sizeof plain, "%" PRIu64, number);
    struct number_text result = {{0}};
    char *next = result.digits;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            *next++ = ',';
        }
        *next++ = plain[i];
    }
    return result;
}

size_t edit_distance(const char *first, const char *second)
{
    size_t length = strlen(second);
    size_t *row = memory_new(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++) {
        row[j] = j;
    }
    for (; *first; first++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool same = tolower((unsigned char)*first) == tolower((unsigned char)second[j - 1]);
            size_t replaced = diagonal + (same ? 0 : 1);
            size_t shifted = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    size_t distance = row[length];
    free(row);
    return distance;
}
