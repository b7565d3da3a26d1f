#include "analyzer/read/folded/folded.h"

#include "analyzer/read/input/inference.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/input/plausible_name.h"
#include "analyzer/read/input/skipped_lines.h"
#include "analyzer/read/input/traced_frame.h"
#include "model/frame_label.h"
#include "model/name.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MILLION = 1000000
};

struct count {
    uint64_t whole; /* UINT64_MAX where it does not fit */
    uint32_t millionths;
};

/* What the first lines show of the file's columns and names. */
struct shape {
    size_t lines;
    size_t with_two_counts;
    bool repeats; /* neighbours are the same but for their numbers */
    size_t frames;
    size_t offsets;
};

/* A frame of the previous line, and the stack that ends in it. */
struct path_entry {
    size_t end; /* of this frame's label in the line */
    uint32_t stack;
};

/* One column of counts, and the profile that it goes to. */
struct column {
    struct profile *profile;
    bool has_offsets;
    bool keeps_lines;
    ARRAY(uint32_t) frame_of;  /* by a label's string number; the frame plus one, or 0 */
    ARRAY(uint64_t) fractions; /* by stack, in millionths; empty while all counts are whole */

    /* Lines are usually sorted, so one starts with most of the frames of the last. */
    struct text last_line;
    ARRAY(struct path_entry) path;
};

static uint32_t millionths_of(struct span digits)
{
    uint32_t millionths = 0;
    for (uint32_t i = 0, scale = MILLION / 10; i < digits.length && scale > 0; i++, scale /= 10) {
        millionths += (uint32_t)(digits.bytes[i] - '0') * scale;
    }
    return millionths;
}

/* Takes the count, and the blanks on both sides of it, from the end of the line. */
static bool take_count(struct span *line, struct count *count)
{
    struct span rest = span_trim_end(*line);
    struct span whole = span_take_last(&rest, is_digit);
    *count = (struct count){0};
    if (span_drop_suffix(&rest, ".")) {
        count->millionths = millionths_of(whole);
        whole = span_take_last(&rest, is_digit);
    }
    if (whole.length == 0 || span_take_last(&rest, is_blank).length == 0) {
        return false;
    }
    if (!span_to_number(whole, &count->whole)) {
        count->whole = UINT64_MAX;
    }
    *line = rest;
    return true;
}

/* A thread may be called "#1", so a line with a stack's shape and no blank after the "#" is no
 * comment. */
static bool is_comment(struct span line)
{
    struct count count;
    if (!span_drop_prefix(&line, "#")) {
        return false;
    }
    return line.length == 0 || is_blank(*line.bytes) || *line.bytes == '#' ||
           !span_find(line, ";") || !take_count(&line, &count);
}

bool folded_matches_line(struct span line)
{
    struct count count;
    return !is_comment(span_trim_start(line)) && take_count(&line, &count);
}

static bool is_not_newline(char byte)
{
    return byte != '\n' && byte != '\r';
}

bool folded_starts_with_stack(struct span head)
{
    struct span line = span_take(&head, is_not_newline);
    /* Binary data has a line that ends in a digit by chance, but hardly one with a ";" as well. */
    return head.length > 0 && folded_matches_line(line) &&
           (span_find(line, ";") || span_starts(line, "<"));
}

static bool is_not_semicolon(char byte)
{
    return byte != ';';
}

bool folded_is_plausible(struct span line)
{
    struct count count;
    if (!folded_matches_line(line) || !take_count(&line, &count)) {
        return false;
    }
    line = span_trim_start(line);
    struct span root = span_take(&line, is_not_semicolon);
    /* In prose, a blank follows every ";". */
    for (; span_drop_prefix(&line, ";"); span_take(&line, is_not_semicolon)) {
        if (!span_starts(line, " ")) {
            return true;
        }
    }
    return is_plausible_name(root);
}

static void count_offsets(struct span labels, struct shape *shape)
{
    do {
        struct span label = span_take(&labels, is_not_semicolon);
        shape->frames++;
        struct traced_frame traced = traced_frame_parse(label);
        shape->offsets += traced.has_offset || traced.inlined;
    } while (span_drop_prefix(&labels, ";"));
}

static struct shape measure_shape(struct span head, char line_end)
{
    struct stream *lines = stream_from_bytes(head);
    lines->line_end = line_end;
    struct shape shape = {0};
    struct text last = {0};
    for (struct span line; stream_line(lines, &line);) {
        struct count count;
        if (folded_matches_line(line) && take_count(&line, &count)) {
            bool before_tab = *span_end(line) == '\t';
            shape.lines++;
            shape.with_two_counts +=
                take_count(&line, &count) && before_tab == (*span_end(line) == '\t');
            shape.repeats |= span_equal(line, (struct span){text_string(&last), last.length});
            text_truncate(&last, 0);
            text_add(&last, line.bytes, line.length);
            count_offsets(line, &shape);
        }
    }
    text_release(&last);
    stream_free(lines);
    return shape;
}

/* A label that bpftrace or libbpf-tools printed as it prints a frame of a listing. */
static struct frame parse_traced_label(struct profile *profile, struct span label)
{
    struct traced_frame traced = traced_frame_parse(label);
    if (!traced.has_offset && !traced.inlined && traced.module.length == 0) {
        return frame_label_parse(profile, label);
    }
    struct text unnamed = {0};
    if (traced.symbol.length == 0) {
        name_from_path(&unnamed, traced.module.bytes, traced.module.length);
        traced.symbol = (struct span){unnamed.bytes, unnamed.length};
    }
    struct frame frame = frame_label_parse(profile, traced.symbol);
    text_release(&unnamed);
    frame.file = profile_intern(profile, traced.file.bytes, traced.file.length);
    frame.line = traced.line;
    frame.inlined |= traced.inlined;
    if (traced.in_kernel) {
        frame.kind = FRAME_KERNEL;
        frame.module = profile_intern_string(profile, "[kernel]");
    }
    return frame;
}

static uint32_t frame_of_label(struct column *column, struct span label)
{
    uint32_t string = profile_intern(column->profile, label.bytes, label.length);
    while (column->frame_of.count <= string) {
        ARRAY_PUSH(column->frame_of, 0);
    }
    if (column->frame_of.items[string] == 0) {
        struct frame frame = column->has_offsets ? parse_traced_label(column->profile, label)
                                                 : frame_label_parse(column->profile, label);
        column->frame_of.items[string] = profile_frame(column->profile, frame) + 1;
    }
    return column->frame_of.items[string] - 1;
}

static size_t common_prefix(struct span one, struct span other)
{
    size_t shorter = one.length < other.length ? one.length : other.length;
    size_t length = 0;
    while (length + 16 <= shorter && memcmp(one.bytes + length, other.bytes + length, 16) == 0) {
        length += 16;
    }
    while (length < shorter && one.bytes[length] == other.bytes[length]) {
        length++;
    }
    return length;
}

static bool find_stack(struct column *column, struct span labels, uint32_t *stack,
                       struct error *err)
{
    struct text *last = &column->last_line;
    size_t shared = common_prefix(labels, (struct span){text_string(last), last->length});
    while (column->path.count > 0 && column->path.items[column->path.count - 1].end >= shared) {
        column->path.count--;
    }
    text_truncate(last, shared);
    text_add(last, labels.bytes + shared, labels.length - shared);

    size_t start = 0;
    *stack = STACK_EMPTY;
    if (column->path.count > 0) {
        start = column->path.items[column->path.count - 1].end + 1;
        *stack = column->path.items[column->path.count - 1].stack;
    }
    while (start <= labels.length) {
        const char *semicolon = memchr(labels.bytes + start, ';', labels.length - start);
        size_t end = semicolon ? (size_t)(semicolon - labels.bytes) : labels.length;
        if (end - start > LIMIT_NAME) {
            return limit_refuse_name(err);
        }
        if (column->path.count == LIMIT_DEPTH) {
            return limit_refuse_depth(err);
        }
        uint32_t frame = frame_of_label(column, (struct span){labels.bytes + start, end - start});
        *stack = profile_stack(column->profile, *stack, frame);
        ARRAY_PUSH(column->path, {end, *stack});
        start = end + 1;
    }
    return true;
}

static bool add_stack(struct column *column, struct span labels, struct count count,
                      struct error *err)
{
    if (count.whole == 0 && count.millionths == 0) {
        return true;
    }
    struct row row = {.cpu = NO_CPU};
    if (!find_stack(column, labels.length > 0 ? labels : span_of(NAME_UNKNOWN), &row.stack, err)) {
        return false;
    }
    if (count.millionths > 0) {
        while (column->fractions.count <= row.stack) {
            ARRAY_PUSH(column->fractions, 0);
        }
        column->fractions.items[row.stack] += count.millionths;
    }
    if (column->keeps_lines) {
        ARRAY_PUSH(column->profile->lines,
                   {row.stack, {count.whole, count.whole * MILLION + count.millionths}});
    }
    return profile_add(column->profile, row, (struct value){count.whole, count.whole}, err);
}

/* Samples are whole, so they are rounded, and the weights keep the counts as they were given. */
static bool round_fractions(struct column *column, struct error *err)
{
    struct profile *profile = column->profile;
    for (size_t i = 0; i < profile->rows.count; i++) {
        struct row row = profile->rows.items[i];
        uint64_t fraction =
            row.stack < column->fractions.count ? column->fractions.items[row.stack] : 0;
        uint64_t whole = profile_value(profile, i).samples;
        struct value more = {
            .samples = whole == 0 && fraction < MILLION ? 1 : (fraction + MILLION / 2) / MILLION,
            .weight = whole < INT64_MAX / MILLION ? whole * (MILLION - 1) + fraction : UINT64_MAX,
        };
        if (!profile_add(profile, row, more, err)) {
            return false;
        }
    }
    profile->events[0].unit = unit_named("millionths");
    profile_note(profile, "Some counts have fractions. Shares go by the counts as given; numbers "
                          "of samples are rounded, to 1 or more for each stack.");
    return true;
}

/* Any list of names and numbers, such as /proc/vmstat, reads as stacks of one frame. */
static void note_lack_of_callers(struct profile *profile)
{
    for (size_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        if (profile->stacks.items[i].parent != STACK_EMPTY) {
            return;
        }
    }
    if (profile->rows.count > 1) {
        profile_note(profile, "No line has a caller, so this may not be a profile. Each line was "
                              "read as one frame and its count.");
    }
}

static bool finish_column(struct column *column, const struct skipped_lines *skipped,
                          struct error *err)
{
    if (!column->profile) {
        return true;
    }
    if (column->fractions.count > 0 && !round_fractions(column, err)) {
        return false;
    }
    for (size_t i = 0; column->fractions.count == 0 && i < column->profile->lines.count; i++) {
        struct value *value = &column->profile->lines.items[i].value;
        value->weight = value->samples; /* not in millionths after all */
    }
    infer_quality(column->profile);
    infer_periods(column->profile);
    infer_waits(column->profile);
    note_lack_of_callers(column->profile);
    skipped_lines_note(skipped, column->profile);
    return true;
}

static void release_column(struct column *column)
{
    free(column->frame_of.items);
    free(column->fractions.items);
    free(column->path.items);
    text_release(&column->last_line);
}

static bool read_lines(struct stream *stream, struct column *before, struct column *after,
                       struct error *err)
{
    struct skipped_lines skipped = {0};
    for (struct span line; stream_line(stream, &line);) {
        struct span labels = line;
        struct count first = {0};
        struct count second;
        if (span_trim_start(line).length == 0 || is_comment(span_trim_start(line))) {
            continue;
        }
        if (!take_count(&labels, &second) || (before->profile && !take_count(&labels, &first))) {
            skipped_lines_add(&skipped, stream->line, line);
            continue;
        }
        labels = span_trim_start(labels);
        /* Some tools end every frame with a ";", the last one too. */
        while (span_drop_suffix(&labels, ";")) {
        }
        if (!add_stack(before, labels, first, err) || !add_stack(after, labels, second, err)) {
            return error_prefix(err, "line %" PRIu64, stream->line);
        }
    }
    return finish_column(before, &skipped, err) && finish_column(after, &skipped, err);
}

/* A name may end in a number, as do "worker 1" and "worker 2". So a file has two columns
 * only if it has several lines, each ends in two numbers, and no stack is repeated. */
static bool has_two_columns(const struct shape *shape)
{
    return shape->with_two_counts == shape->lines && shape->lines > 1 &&
           shape->frames > shape->lines && !shape->repeats;
}

bool folded_read(struct reading *reading, struct span head, struct error *err)
{
    struct shape shape = measure_shape(head, reading->stream->line_end);
    if (has_two_columns(&shape)) {
        if (!reading->options->before) {
            error_set(err, "every line has two counts, so these are differential folded stacks "
                           "and not one profile");
            return error_remedy(err, "Draw the file by itself with `profile flame`, or give the "
                                     "two profiles to `profile diff`.\nIf the first number is part "
                                     "of a name, put a tab before the count.");
        }
        reading->before = profile_new();
    }
    /* stackcollapse-bpftrace.pl leaves "+39" on every name. On only a few, it is part of them. */
    bool has_offsets = shape.offsets > 1 && shape.offsets * 2 >= shape.frames;
    struct column before = {.profile = reading->before, .has_offsets = has_offsets};
    struct column after = {.profile = reading->profile,
                           .has_offsets = has_offsets,
                           .keeps_lines = reading->options->keeps_lines};
    bool done = read_lines(reading->stream, &before, &after, err);
    release_column(&before);
    release_column(&after);
    return done;
}
