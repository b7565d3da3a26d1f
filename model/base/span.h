/* A view of bytes that it does not own, with the operations that parsers need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* `bytes` is never NULL, and need not end in a NUL. */
struct span {
    const char *bytes;
    size_t length;
};

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_hex_digit(char byte)
{
    return is_digit(byte) || (byte >= 'a' && byte <= 'f');
}

static inline struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.bytes + span.length;
}

/* All but the first `count` bytes, which the span must have. */
static inline struct span span_after(struct span span, size_t count)
{
    return (struct span){span.bytes + count, span.length - count};
}

static inline bool span_equal(struct span one, struct span other)
{
    return one.length == other.length && memcmp(one.bytes, other.bytes, one.length) == 0;
}

static inline bool span_is(struct span span, const char *string)
{
    return span_equal(span, span_of(string));
}

static inline bool span_starts(struct span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.length >= length && memcmp(span.bytes, prefix, length) == 0;
}

static inline bool span_ends(struct span span, const char *suffix)
{
    size_t length = strlen(suffix);
    return span.length >= length && memcmp(span_end(span) - length, suffix, length) == 0;
}

/* These two shorten the span if it has the affix, and say whether it did. */
static inline bool span_drop_prefix(struct span *span, const char *prefix)
{
    if (!span_starts(*span, prefix)) {
        return false;
    }
    *span = span_after(*span, strlen(prefix));
    return true;
}

static inline bool span_drop_suffix(struct span *span, const char *suffix)
{
    if (!span_ends(*span, suffix)) {
        return false;
    }
    span->length -= strlen(suffix);
    return true;
}

static inline struct span span_trim_start(struct span span)
{
    while (span_drop_prefix(&span, "    ")) {
    }
    while (span.length > 0 && is_blank(span.bytes[0])) {
        span = span_after(span, 1);
    }
    return span;
}

static inline struct span span_trim_end(struct span span)
{
    while (span.length > 0 && is_blank(span.bytes[span.length - 1])) {
        span.length--;
    }
    return span;
}

static inline struct span span_trim(struct span span)
{
    return span_trim_end(span_trim_start(span));
}

/* Removes and returns the bytes at the start that pass the test. */
static inline struct span span_take(struct span *span, bool (*test)(char))
{
    struct span taken = {span->bytes, 0};
    while (taken.length < span->length && test(span->bytes[taken.length])) {
        taken.length++;
    }
    *span = span_after(*span, taken.length);
    return taken;
}

/* The same, at the end. */
static inline struct span span_take_last(struct span *span, bool (*test)(char))
{
    const char *end = span_end(*span);
    while (span->length > 0 && test(span->bytes[span->length - 1])) {
        span->length--;
    }
    return span_between(span_end(*span), end);
}

static inline bool is_not_blank(char byte)
{
    return !is_blank(byte);
}

/* Removes and returns the next word, which is empty at the end. */
static inline struct span span_take_word(struct span *span)
{
    *span = span_trim_start(*span);
    return span_take(span, is_not_blank);
}

/* Whether the span is not empty, and every byte passes the test. */
static inline bool span_all(struct span span, bool (*test)(char))
{
    return span_take(&span, test).length > 0 && span.length == 0;
}

/* NULL if it is not there. */
static inline const char *span_find(struct span span, const char *string)
{
    return memmem(span.bytes, span.length, string, strlen(string));
}

/* Fails unless the span is decimal digits whose value fits. */
static inline bool span_to_number(struct span span, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < span.length; i++) {
        if (!is_digit(span.bytes[i]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, span.bytes[i] - '0', &value)) {
            return false;
        }
    }
    *number = value;
    return span.length > 0;
}

/* The "(" that pairs with the span's final ")"; NULL if there is no such pair. */
static inline const char *span_final_parenthesis(struct span span)
{
    if (!span_ends(span, ")")) {
        return NULL;
    }
    size_t depth = 0;
    for (size_t i = span.length; i-- > 0;) {
        if (span.bytes[i] == ')') {
            depth++;
        } else if (span.bytes[i] == '(' && --depth == 0) {
            return span.bytes + i;
        }
    }
    return NULL;
}
