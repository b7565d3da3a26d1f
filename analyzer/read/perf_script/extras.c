#include "analyzer/read/perf_script/extras.h"

#include "model/base/memory.h"

static const char *const FIRST_WORDS[] = {"ABI:", "ilen:", "insn:", "IPC:"};

/* "FROM/TO/P/-/-/CYCLES": whether it was predicted, in a transaction, and aborted. */
static bool is_branch(struct span word)
{
    return span_find(word, "/-/-/") || span_find(word, "/X/-/") || span_find(word, "/X/A/");
}

static bool starts_extras(struct span word)
{
    for (size_t i = 0; i < COUNT_OF(FIRST_WORDS); i++) {
        if (span_starts(word, FIRST_WORDS[i]) && !span_find(word, "::")) {
            return true;
        }
    }
    return is_branch(word);
}

static bool is_page_size(struct span word)
{
    return span_is(word, "N/A") || (span_take(&word, is_digit).length > 0 && word.length == 1 &&
                                    strchr("KMG", *word.bytes) != NULL);
}

static struct span without_page_sizes(struct span line)
{
    for (;;) {
        struct span rest = span_trim_end(line);
        if (!is_page_size(span_take_last(&rest, is_not_blank))) {
            return line;
        }
        line = rest;
    }
}

struct span without_extras(struct span line)
{
    for (struct span rest = line; rest.length > 0;) {
        const char *before = rest.bytes;
        if (starts_extras(span_take_word(&rest))) {
            return span_between(line.bytes, before);
        }
    }
    return without_page_sizes(line);
}

bool is_line_of_extras(struct span line)
{
    if (span_drop_prefix(&line, "|")) {
        return span_take(&line, is_digit).length > 0;
    }
    struct span rest = span_trim(without_extras(line));
    bool had_extras = rest.length < span_trim(line).length;
    /* What is left may be the physical address. */
    return had_extras && is_blank(*line.bytes) &&
           (rest.length == 0 || span_all(rest, is_hex_digit));
}
