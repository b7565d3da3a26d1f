#include "analyzer/read/input/plausible_name.h"

static bool is_before_arguments(char byte)
{
    return byte != '<' && byte != '(';
}

bool is_plausible_name(struct span text)
{
    /* A Java method that returns an object ends in ";", which folding turns into ":". */
    bool is_label = span_ends(text, ":") && !span_find(text, ")L") && !span_find(text, ")[");
    if (span_find(text, "  ") || span_find(text, "\t") || is_label || span_ends(text, ",") ||
        span_ends(text, " =")) {
        return false;
    }
    if (text.length <= LONGEST_COMMAND) {
        return true;
    }
    for (struct span words = span_take(&text, is_before_arguments); words.length > 0;) {
        struct span word = span_take_word(&words);
        if (span_trim_start(words).length > 0 && is_digit(*word.bytes)) {
            return false;
        }
    }
    return true;
}
