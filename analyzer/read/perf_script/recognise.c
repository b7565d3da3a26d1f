#include "analyzer/read/perf_script/recognise.h"

#include "analyzer/read/folded/folded.h"
#include "analyzer/read/perf_script/frame_line.h"
#include "analyzer/read/perf_script/sample_line.h"

static const uint64_t LOWEST_CODE_ADDRESS = 0x1000;

/* A table's numbers can stand where perf puts an address. perf follows one with a single blank and
 * a name, and its modules are paths or in brackets. */
static bool is_plausible_frame(struct span text)
{
    struct frame_line frame;
    if (!frame_line_parse(&frame, text)) {
        return false;
    }
    if (span_find(frame.module, "/") || span_starts(frame.module, "[")) {
        return true;
    }
    span_take_word(&text);
    if (frame.symbol.length == 0) {
        return frame.module.length == 0 && frame.address >= LOWEST_CODE_ADDRESS;
    }
    return !span_starts(text, "  ") && !is_digit(*frame.symbol.bytes) &&
           is_plausible_name(frame.symbol);
}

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
           (*line.bytes == '\t' ||
            (frame.module.length > 0 && frame.symbol.length > 0 && is_plausible_frame(line)));
}

bool perf_script_matches_line(struct span line)
{
    if (is_surely_a_frame(line)) {
        return true;
    }
    struct sample_line sample;
    sample_line_parse(&sample, line, 0);
    bool command_fits = sample.command.length <= LONGEST_COMMAND;
    if (sample.fields & HAS_TIME) {
        return command_fits || (sample.fields & HAS_THREAD);
    }
    if (span_all(sample.event, is_digit) ||
        ((sample.fields & HAS_FRAME) && !is_plausible_frame(sample.frame))) {
        return false;
    }
    /* "Error 404 again:" has the shape of a command, a thread and an event. */
    if (sample.fields & HAS_EVENT) {
        return (sample.fields & (HAS_FRAME | HAS_CPU | HAS_PERIOD)) ||
               ((sample.fields & HAS_THREAD) && span_find(sample.event, ":"));
    }
    /* Folded stacks in aligned columns can look like a command and a bare address. */
    return (sample.fields & HAS_FRAME) && command_fits && !folded_matches_line(line);
}
