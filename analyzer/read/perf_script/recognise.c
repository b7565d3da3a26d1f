#include "analyzer/read/perf_script/recognise.h"

#include "analyzer/read/folded/folded.h"
#include "analyzer/read/perf_script/frame_line.h"
#include "analyzer/read/perf_script/sample_line.h"

/* Assembly and prose have words of hexadecimal letters too, such as "add". */
static bool is_surely_a_frame(struct span line)
{
    struct frame_line frame;
    if (!frame_line_parse(&frame, line)) {
        return false;
    }
    struct span rest = line;
    struct span digits = span_take_word(&rest);
    bool has_digit = false;
    for (size_t i = 0; i < digits.length; i++) {
        has_digit |= is_digit(digits.bytes[i]);
    }
    return has_digit &&
           (*line.bytes == '\t' || (frame.module.length > 0 && frame.symbol.length > 0));
}

bool perf_script_matches_line(struct span line)
{
    if (is_surely_a_frame(line)) {
        return true;
    }
    struct sample_line sample;
    sample_line_parse(&sample, line, 0);
    if (sample.fields & HAS_TIME) {
        return true;
    }
    /* "Error 404 again:" has the shape of a command, a thread and an event. */
    if (sample.fields & HAS_EVENT) {
        return (sample.fields & (HAS_FRAME | HAS_CPU | HAS_PERIOD)) ||
               ((sample.fields & HAS_THREAD) && span_find(sample.event, ":"));
    }
    /* Folded stacks in aligned columns can look like a command and a bare address. */
    return (sample.fields & HAS_FRAME) && !folded_matches_line(line);
}
