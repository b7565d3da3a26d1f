#include "analyzer/read/line_formats.h"

#include "analyzer/read/folded/folded.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/input/lookalikes.h"
#include "analyzer/read/listing/listing.h"
#include "analyzer/read/perf_script/perf_script.h"
#include "analyzer/read/perf_script/recognise.h"

#include <inttypes.h>

enum {
    HEAD_SIZE = 64 * 1024,
    LINES_EXAMINED = 50,
};

/* Each of the first lines votes for the first format that it matches. Folded stacks have no row:
 * any line that ends in a number matches them, so they get the lines that are left. */
static const struct line_format {
    bool (*matches_line)(struct span line);
    bool (*read)(struct reading *reading, struct error *err);
} LINE_FORMATS[] = {
    {listing_matches_line, listing_read},
    {perf_script_matches_line, perf_script_read},
};

struct votes {
    size_t lines; /* neither blank nor comments */
    size_t folded;
    size_t folded_with_frames;
    size_t by_format[COUNT_OF(LINE_FORMATS)];
    size_t flush_folded; /* not indented, whatever else they match */
    bool any_frames;
};

static struct votes count_votes(struct span head, char line_end)
{
    struct stream *lines = stream_from_bytes(head);
    lines->line_end = line_end;
    struct votes votes = {0};
    for (struct span line; stream_line(lines, &line);) {
        bool folded = folded_is_plausible(line);
        bool has_frames = folded && span_find(line, ";");
        struct span content = span_trim_start(line);
        if (content.length == 0 || (!folded && *content.bytes == '#')) {
            continue;
        }
        votes.lines++;
        votes.flush_folded += folded && !is_blank(*line.bytes);
        votes.any_frames |= has_frames;
        size_t format = 0;
        while (format < COUNT_OF(LINE_FORMATS) && !LINE_FORMATS[format].matches_line(line)) {
            format++;
        }
        if (format < COUNT_OF(LINE_FORMATS)) {
            votes.by_format[format]++;
        } else {
            votes.folded += folded;
            votes.folded_with_frames += has_frames;
        }
    }
    stream_free(lines);
    return votes;
}

/* The first whole lines: enough to judge by, even after a long header or with very deep stacks. */
static struct span read_head(struct stream *stream, struct votes *votes)
{
    for (size_t wanted = HEAD_SIZE;; wanted *= 4) {
        struct span head = stream_peek(stream, wanted);
        bool is_last = stream->ended || head.length >= LIMIT_LINE;
        stream->line_end = !span_find(head, "\n") && span_find(head, "\r") ? '\r' : '\n';
        const char *last_break = memrchr(head.bytes, stream->line_end, head.length);
        if (!stream->ended) {
            head.length = last_break ? (size_t)(last_break - head.bytes) : 0;
        }
        *votes = count_votes(head, stream->line_end);
        if (is_last || votes->lines >= LINES_EXAMINED) {
            return head;
        }
    }
}

static bool is_text_byte(char byte)
{
    return (unsigned char)byte >= '\a';
}

static bool refuse(struct stream *stream, const struct votes *votes, struct error *err)
{
    struct span start = stream_peek(stream, 1);
    start.length = start.length < HEAD_SIZE ? start.length : HEAD_SIZE;
    if (lookalike_explain(start, err)) {
        return false;
    }
    struct span line;
    if (!span_all(start, is_text_byte)) {
        error_set(err, "byte %zu: it is binary data, in a format that is not recognised",
                  span_take(&start, is_text_byte).length);
    } else if (votes->lines == 0) {
        /* If the first line is past the limit, this makes the stream say so. */
        stream_line(stream, &line);
        error_set(err, "it has only comments and blank lines, so there are no samples");
    } else {
        while (stream_line(stream, &line) &&
               (span_trim(line).length == 0 || *line.bytes == '#' || folded_is_plausible(line))) {
        }
        error_set(err, "line %zu: the format is not recognised: \"%.*s\"", (size_t)stream->line,
                  line.length < 60 ? (int)line.length : 60, line.bytes);
    }
    return error_remedy(
        err, "Give a flame graph SVG, folded stacks, `perf script` text, perf.data, pprof, a "
             ".cpuprofile, or the JSON of speedscope or samply, plain or gzipped.");
}

static bool read_by_votes(struct reading *reading, struct error *err)
{
    struct votes votes;
    struct span head = read_head(reading->stream, &votes);
    if (!votes.any_frames && lookalike_misleads(head)) {
        return refuse(reading->stream, &votes, err);
    }
    /* A function may be called anything, so a stack can match another format by chance. */
    if (votes.flush_folded == votes.lines && votes.any_frames) {
        return folded_read(reading, head, err);
    }
    for (size_t i = 0; i < COUNT_OF(LINE_FORMATS); i++) {
        if (votes.by_format[i] > 0 && votes.by_format[i] >= votes.folded_with_frames) {
            return LINE_FORMATS[i].read(reading, err);
        }
    }
    /* Prose has lines that end in a number too, so without a ";" nearly all lines must match. */
    bool mostly = votes.folded * 10 >= votes.lines * 9;
    if (votes.folded > 0 &&
        (mostly || (votes.folded_with_frames > 0 && votes.folded * 4 >= votes.lines))) {
        return folded_read(reading, head, err);
    }
    return refuse(reading->stream, &votes, err);
}

bool line_formats_read(struct reading *reading, struct error *err)
{
    if (!read_by_votes(reading, err)) {
        return false;
    }
    /* Every tool ends its last line, and what is left of a count or a name still looks like one. */
    if (reading->stream->unterminated) {
        profile_note(reading->profile,
                     "The last line, %" PRIu64 ", has no newline, so the file may have been cut "
                     "short. If so, that line is wrong and later samples are missing.",
                     reading->stream->line);
    }
    return true;
}
