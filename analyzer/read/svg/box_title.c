#include "analyzer/read/svg/box_title.h"

static bool is_part_of_percentage(char byte)
{
    return is_digit(byte) || byte == '.' || byte == '+' || byte == '-';
}

static bool drop_percentage(struct span *details, const char *separator)
{
    struct span rest = *details;
    if (!span_drop_suffix(&rest, "%") || span_take_last(&rest, is_part_of_percentage).length == 0 ||
        !span_drop_suffix(&rest, separator)) {
        return false;
    }
    *details = rest;
    return true;
}

static bool take_count(struct span *details, uint64_t *count)
{
    *count = 0;
    do {
        struct span digits = span_take(details, is_digit);
        if (digits.length == 0) {
            return false;
        }
        for (size_t i = 0; i < digits.length; i++) {
            bool fits = *count < UINT64_MAX / 10;
            *count = fits ? *count * 10 + (uint64_t)(digits.bytes[i] - '0') : UINT64_MAX;
        }
    } while (span_drop_prefix(details, ","));
    if (span_drop_prefix(details, ".")) {
        struct span fraction = span_take(details, is_digit);
        *count += fraction.length > 0 && *fraction.bytes >= '5' && *count < UINT64_MAX;
    }
    return span_drop_prefix(details, " ");
}

static bool is_space(char byte)
{
    return is_blank(byte) || byte == '\n';
}

bool box_title_parse(struct box_title *title, struct span text)
{
    span_take_last(&text, is_space);
    if (span_starts(text, "\n")) {
        span_take(&text, is_space);
    }
    *title = (struct box_title){.name = text, .unit = span_of("")};
    const char *opening = span_final_parenthesis(text);
    if (!opening) {
        return false;
    }
    struct span details = span_between(opening + 1, span_end(text) - 1);
    bool differential = drop_percentage(&details, "; ");
    /* The first differential graphs had "(-4 sample weight, 11 samples, 3.59%)". */
    if (span_find(details, " sample weight, ")) {
        title->differential = true;
        return false;
    }
    bool has_share = drop_percentage(&details, ", ");
    uint64_t count = 0;
    if (!take_count(&details, &count) || !(has_share || span_starts(details, "sample"))) {
        return false;
    }
    *title = (struct box_title){span_between(text.bytes, opening), count, details, differential};
    span_drop_suffix(&title->name, " ");
    return true;
}
