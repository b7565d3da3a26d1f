#include "analyzer/read/input/skipped_lines.h"

#include "model/base/text.h"
#include "model/base/unicode.h"

#include <inttypes.h>

static void quote(struct skipped_lines *skipped, struct span line)
{
    size_t length = line.length < SKIPPED_BYTES_QUOTED ? line.length : SKIPPED_BYTES_QUOTED;
    while (length > 0 && length < line.length && utf8_is_continuation(line.bytes[length])) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        skipped->first[i] = (char)((unsigned char)line.bytes[i] < ' ' ? ' ' : line.bytes[i]);
    }
    if (length < line.length) {
        memcpy(skipped->first + length, "...", sizeof "...");
    }
}

void skipped_lines_add(struct skipped_lines *skipped, uint64_t number, struct span line)
{
    if (skipped->count == 0) {
        quote(skipped, span_trim(line));
    }
    if (skipped->count < SKIPPED_LINES_LISTED) {
        skipped->numbers[skipped->count] = number;
    }
    skipped->count++;
}

bool skipped_lines_check(const struct skipped_lines *skipped, uint64_t understood,
                         struct error *err)
{
    if (skipped->count <= understood || skipped->count <= SKIPPED_LINES_LISTED) {
        return true;
    }
    error_set(err, "line %" PRIu64 ": \"%s\" is not understood, nor are most of the lines",
              skipped->numbers[0], skipped->first);
    return error_remedy(err, "Give the file as the profiler wrote it.");
}

void skipped_lines_note(const struct skipped_lines *skipped, struct profile *profile)
{
    if (skipped->count == 1) {
        profile_note(profile,
                     "1 line was not understood and is left out: line %" PRIu64 ", \"%s\".",
                     skipped->numbers[0], skipped->first);
    } else if (skipped->count > 1) {
        struct text others = {0};
        for (size_t i = 1; i < skipped->count && i < SKIPPED_LINES_LISTED; i++) {
            text_add_format(&others, "%s%" PRIu64, i > 1 ? ", " : "", skipped->numbers[i]);
        }
        profile_note(
            profile,
            "%s lines were not understood and are left out: line %" PRIu64 ", \"%s\", then %s%s.",
            grouped(skipped->count).digits, skipped->numbers[0], skipped->first,
            text_string(&others), skipped->count > SKIPPED_LINES_LISTED ? " and more" : "");
        text_release(&others);
    }
}
