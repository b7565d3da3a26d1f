#include "analyzer/read/input/traced_frame.h"

#include "analyzer/read/input/symbol_offset.h"
#include "model/frame.h"

enum {
    ADDRESS_DIGITS = 16,
    SHORT_ADDRESS_DIGITS = 8,
};

/* Returns the digits. A name such as "add" is hexadecimal too, but is short and starts with a
 * letter. */
static struct span take_address(struct span *text)
{
    struct span rest = *text;
    struct span digits = span_take_word(&rest);
    bool has_prefix = span_drop_prefix(&digits, "0x");
    if (!span_all(digits, is_hex_digit) || digits.length > ADDRESS_DIGITS ||
        !(has_prefix || is_digit(*digits.bytes) || digits.length >= SHORT_ADDRESS_DIGITS)) {
        return span_of("");
    }
    *text = span_trim_start(rest);
    return digits;
}

static void drop_frame_number(struct span *text)
{
    struct span rest = *text;
    struct span word = span_take_word(&rest);
    if (span_drop_prefix(&word, "#") && span_all(word, is_digit) && rest.length > 0) {
        *text = span_trim_start(rest);
    }
}

/* Parses all that follows a name: " [MODULE]", " (MODULE)" or "@FILE:LINE". */
static bool parse_place(struct traced_frame *frame, struct span place)
{
    if (span_drop_prefix(&place, "@")) {
        uint64_t line = 0;
        if (!span_to_number(span_take_last(&place, is_digit), &line) ||
            !span_drop_suffix(&place, ":")) {
            return false;
        }
        frame->file = place;
        frame->line = line <= UINT32_MAX ? (uint32_t)line : 0;
        return true;
    }
    place = span_trim_start(place);
    if (!(span_ends(place, "]") && span_drop_prefix(&place, "[")) &&
        !(span_ends(place, ")") && span_drop_prefix(&place, "("))) {
        return false;
    }
    place.length--;
    drop_hex_offset(&place);
    span_drop_suffix(&place, " (deleted)");
    frame->module = span_is(place, NAME_UNKNOWN) ? span_of("") : place;
    return true;
}

/* Names and paths may hold blanks, brackets and "@", so it is the offset that marks the end of a
 * name. An inlined function has none, and neither has an address without a name. */
static bool ends_name(const struct traced_frame *frame, struct span name, struct span rest,
                      bool has_address)
{
    if (*rest.bytes == '@') {
        return frame->inlined || drop_symbol_offset(&name);
    }
    return (span_starts(rest, " [") || span_starts(rest, " (")) &&
           (span_is(name, NAME_UNKNOWN) || drop_symbol_offset(&name) ||
            (has_address && span_starts(rest, " (/")));
}

static void take_place(struct traced_frame *frame, struct span *text, bool has_address)
{
    if (has_address && !span_starts(*text, NAME_UNKNOWN) && parse_place(frame, *text)) {
        text->length = 0;
    }
    bool tried_source = false;
    for (size_t length = 1; length < text->length; length++) {
        struct span name = {text->bytes, length};
        struct span rest = span_after(*text, length);
        bool is_source = *rest.bytes == '@';
        if ((is_source && tried_source) || !ends_name(frame, name, rest, has_address)) {
            continue;
        }
        if (parse_place(frame, rest)) {
            *text = name;
        }
        /* The end of the line decides, so a later "@" would fail too. */
        tried_source |= is_source;
    }
}

struct traced_frame traced_frame_parse(struct span text)
{
    struct traced_frame frame = {.module = span_of(""), .file = span_of("")};
    text = span_trim(text);
    drop_frame_number(&text);
    struct span address = take_address(&text);
    /* bpftrace's "perf" mode repeats an address that has no name. */
    if (address.length > 0 && span_starts(text, "0x")) {
        take_address(&text);
    }
    frame.inlined = span_drop_prefix(&text, "[inlined] ") || span_drop_suffix(&text, " (inlined)");
    take_place(&frame, &text, address.length > 0);
    frame.has_offset = drop_symbol_offset(&text);
    frame.symbol = span_is(text, NAME_UNKNOWN) ? span_of("") : text;
    /* A high address without a name may be a stray value on a user stack. */
    frame.in_kernel = span_is(frame.module, "kernel") ||
                      (address.length == ADDRESS_DIGITS && span_starts(address, "ffff") &&
                       frame.symbol.length > 0);
    return frame;
}
