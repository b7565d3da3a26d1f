#include "analyzer/read/perf_script/frame_line.h"

#include "analyzer/read/input/symbol_offset.h"

enum {
    ADDRESS_DIGITS = 16
};

/* The last " (/", for a path whose own parentheses do not pair. */
static const char *find_path(struct span text)
{
    const char *found = NULL;
    for (const char *next; (next = span_find(text, " (/"));) {
        found = next + 1;
        text = span_between(found, span_end(text));
    }
    return found;
}

/* A parameter list follows its name without a blank, and "work (app.py:12)" is all name. */
static void take_module(struct span *text, struct span *module)
{
    if (!span_ends(*text, ")")) {
        return;
    }
    const char *opening = span_final_parenthesis(*text);
    const char *path = find_path(*text);
    if (!opening || (opening > text->bytes && !is_blank(opening[-1])) ||
        (path && path < opening && !span_find(span_between(path, opening), ")"))) {
        opening = path;
    }
    if (!opening) {
        return;
    }
    struct span inside = span_between(opening + 1, span_end(*text) - 1);
    if (span_starts(inside, "/") || span_starts(inside, "[") || !span_find(inside, ":")) {
        *module = inside;
        *text = span_trim_end(span_between(text->bytes, opening));
    }
}

bool frame_line_parse(struct frame_line *frame, struct span line)
{
    struct span rest = span_trim(line);
    struct span digits = span_take(&rest, is_hex_digit);
    if (digits.length == 0 || digits.length > ADDRESS_DIGITS ||
        (rest.length > 0 && !is_blank(*rest.bytes))) {
        return false;
    }
    *frame = (struct frame_line){.symbol = span_trim_start(rest), .module = {rest.bytes, 0}};
    for (size_t i = 0; i < digits.length; i++) {
        char digit = digits.bytes[i];
        frame->address =
            frame->address << 4 | (uint64_t)(is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    take_module(&frame->symbol, &frame->module);
    if (span_is(frame->module, "inlined")) {
        frame->inlined = true;
        frame->module.length = 0;
        if (find_path(frame->symbol) || span_ends(frame->symbol, "])")) {
            take_module(&frame->symbol, &frame->module);
        }
    }
    drop_hex_offset(&frame->module);
    span_drop_suffix(&frame->module, " (deleted)");
    drop_hex_offset(&frame->symbol);
    if (span_is(frame->symbol, "[unknown]")) {
        frame->symbol.length = 0;
    }
    return true;
}

bool source_line_parse(struct source_line *source, struct span line)
{
    struct span rest = span_trim(line);
    *source = (struct source_line){.file = {rest.bytes, 0}};
    source->inlined = span_drop_suffix(&rest, " (inlined)");
    if (span_drop_suffix(&rest, "]")) {
        return span_take_last(&rest, is_hex_digit).length > 0 && span_ends(rest, "[");
    }
    if (span_drop_suffix(&rest, ":?")) {
        return true;
    }
    uint64_t number = 0;
    if (!span_to_number(span_take_last(&rest, is_digit), &number)) {
        return false;
    }
    if (!span_drop_suffix(&rest, ":")) {
        /* Without debug information, perf may repeat the symbol and its offset. */
        return span_ends(rest, "+") && !span_find(rest, " ");
    }
    if (!span_is(rest, "??") && number <= UINT32_MAX) {
        source->file = rest;
        source->line = (uint32_t)number;
    }
    return true;
}
