#include "analyzer/read/input/skipped_lines.h"

#include "model/base/text.h"
#include "model/base/unicode.h"

#include <inttypes.h>

static void quote(struct passed_over *passed, struct span line)
{
    size_t length = line.length < PASSED_OVER_QUOTED ? line.length : PASSED_OVER_QUOTED;
    while (length > 0 && length < line.length && utf8_is_continuation(line.bytes[length])) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        passed->first[i] = (char)((unsigned char)line.bytes[i] < ' ' ? ' ' : line.bytes[i]);
    }
    if (length < line.length) {
        memcpy(passed->first + length, "...", sizeof "...");
    }
}

void passed_over_add(struct passed_over *passed, uint64_t number, struct span line)
{
    if (passed->count == 0) {
        quote(passed, span_trim(line));
    }
    if (passed->count < PASSED_OVER_LISTED) {
        passed->numbers[passed->count] = number;
    }
    passed->count++;
}

bool passed_over_check(const struct passed_over *passed, uint64_t understood, struct error *err)
{
    if (passed->count <= understood || passed->count <= PASSED_OVER_LISTED) {
        return true;
    }
    error_set(err, "line %" PRIu64 ": \"%s\" is not understood, nor are most of the lines",
              passed->numbers[0], passed->first);
    return error_remedy(err, "Give the file as the profiler wrote it.");
}

void passed_over_note(const struct passed_over *passed, struct profile *profile)
{
    if (passed->count == 1) {
        profile_note(profile,
                     "1 line was not understood and is left out: line %" PRIu64 ", \"%s\".",
                     passed->numbers[0], passed->first);
    } else if (passed->count > 1) {
        struct text others = {0};
        for (size_t i = 1; i < passed->count && i < PASSED_OVER_LISTED; i++) {
            text_add_format(&others, "%s%" PRIu64, i > 1 ? ", " : "", passed->numbers[i]);
        }
        profile_note(profile,
                     "%s lines were not understood and are left out: line %" PRIu64
                     ", \"%s\", then %s%s.",
                     grouped(passed->count).digits, passed->numbers[0], passed->first,
                     text_string(&others), passed->count > PASSED_OVER_LISTED ? " and more" : "");
        text_release(&others);
    }
}
