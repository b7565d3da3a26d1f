#include "analyzer/read/perf_script/perf_script.h"

#include "analyzer/read/input/limits.h"
#include "analyzer/read/input/skipped_lines.h"
#include "analyzer/read/perf_script/extras.h"
#include "analyzer/read/perf_script/sample_sink.h"
#include "model/base/text.h"

#include <inttypes.h>

enum {
    FLAT_ADDRESS_END =
        17 /* the column where a lone frame's address ends; in a chain it ends later */
};

enum state {
    BETWEEN_SAMPLES,
    /* After a line that starts a sample only if frames follow it, such as a bare command. */
    IN_POSSIBLE_SAMPLE,
    IN_SAMPLE,
};

struct reader {
    struct stream *stream;
    struct sample_sink sink;
    struct call_chain *chain;
    struct skipped_lines skipped;

    enum state state;
    struct open_sample sample;
    bool counts;       /* the open sample is of the chosen event */
    bool one_line;     /* its only frame came from its first line */
    bool has_tabs;     /* frames have been seen with the tab that perf puts before them */
    bool looked_ahead; /* the caller cache has been tried for the open sample */
    bool interrupted;  /* other text has come since the open sample's last frame */
    unsigned layout;   /* the fields of the last sample that began */
    uint64_t samples_seen;
    uint64_t frames_seen;
    struct text possible; /* the line that started a possible sample */
    uint64_t first_line;  /* of the open sample */
};

static bool end_sample(struct reader *reader, struct error *err)
{
    bool added = true;
    if (reader->state == IN_POSSIBLE_SAMPLE) {
        struct span line = {reader->possible.bytes, reader->possible.length};
        skipped_lines_add(&reader->skipped, reader->first_line, line);
    } else if (reader->state == IN_SAMPLE) {
        reader->samples_seen++;
        added =
            !reader->counts || sample_sink_add(&reader->sink, &reader->sample, reader->chain, err);
    }
    reader->state = BETWEEN_SAMPLES;
    call_chain_clear(reader->chain);
    return added || error_prefix(err, "line %" PRIu64, reader->first_line);
}

static void begin_sample(struct reader *reader, const struct sample_line *line)
{
    struct profile *profile = reader->sink.profile;
    uint32_t command = profile_intern(profile, line->command.bytes, line->command.length);
    reader->sample = (struct open_sample){.line = *line, .command = command};
    reader->counts =
        !(line->fields & HAS_EVENT) || event_choice_take(&reader->sink.events, line->event, 1);
    reader->one_line = (line->fields & HAS_FRAME) && call_chain_add(reader->chain, line->frame);
    reader->layout = line->fields;
    reader->looked_ahead = reader->interrupted = false;
    reader->state = IN_SAMPLE;
}

/* Starts a sample for a frame that came outside one. With -F ip,sym a sample's first line is empty;
 * with any other fields, a missing first line is damage, and this fails. */
static bool begin_sample_at_frame(struct reader *reader)
{
    struct sample_line line;
    if (reader->state == IN_POSSIBLE_SAMPLE) {
        struct span possible = {reader->possible.bytes, reader->possible.length};
        sample_line_parse(&line, possible, reader->layout);
    } else if (reader->layout == 0 && reader->stream->line > 1 && reader->skipped.count == 0) {
        sample_line_parse(&line, span_of(""), 0);
        reader->first_line = reader->stream->line;
    } else {
        return false;
    }
    begin_sample(reader, &line);
    return true;
}

/* Whether the end of the file cut the line, or a warning did: perf's stderr can interrupt its
 * stdout anywhere in a line. */
static bool is_cut_short(const struct reader *reader, struct span line)
{
    if (span_ends(line, "Warning:")) {
        return span_starts(line, "\t");
    }
    return reader->stream->unterminated && call_chain_saw_modules(reader->chain) &&
           !span_ends(span_trim_end(line), ")");
}

/* False if it is not a frame, or belongs to no sample. */
static bool take_frame(struct reader *reader, struct span line)
{
    struct frame_line parsed;
    if (reader->state != IN_SAMPLE || reader->one_line) {
        if (!frame_line_parse(&parsed, line) ||
            (reader->state != IN_SAMPLE && !begin_sample_at_frame(reader))) {
            return false;
        }
        /* With a call chain, what the first line had was the address of the data. */
        call_chain_clear(reader->chain);
        reader->one_line = false;
    }
    reader->sample.cut |= is_cut_short(reader, line);
    bool taken = !reader->sample.cut && call_chain_add(reader->chain, line);
    reader->frames_seen += taken;
    reader->interrupted &= !taken;
    return taken;
}

static void count_lost_records(struct reader *reader, struct span record)
{
    struct quality *quality = &reader->sink.profile->quality;
    uint64_t count = 0;
    if (span_drop_prefix(&record, "PERF_RECORD_LOST lost ") &&
        span_to_number(span_trim(record), &count)) {
        quality->knows_lost = true;
        quality->lost += count;
    }
}

static void skip_line(struct reader *reader, struct span line)
{
    skipped_lines_add(&reader->skipped, reader->stream->line, line);
}

/* perf's warnings end up among the samples when both go to one file. */
static void notice_losses(struct reader *reader, struct span line)
{
    if (span_starts(line, "Processed ") && span_find(line, " and lost ")) {
        profile_note(reader->sink.profile, "perf warned that it lost samples while recording.");
    }
}

static bool take_source(struct reader *reader, struct span line)
{
    struct source_line source;
    if (call_chain_depth(reader->chain) == 0 || !source_line_parse(&source, line)) {
        return false;
    }
    call_chain_add_source(reader->chain, &source);
    return true;
}

static bool starts_sample(const struct reader *reader, const struct sample_line *sample,
                          struct span line)
{
    unsigned layout = reader->layout;
    if (sample->fields & HAS_TIME) {
        /* A line that the end of the file cut short has lost its event. */
        return !reader->stream->unterminated || (layout & ~sample->fields & HAS_EVENT) == 0;
    }
    if (sample->fields != layout) {
        return !(layout & HAS_TIME) && sample_line_is_certain(sample);
    }
    return layout != HAS_COMMAND ||
           (sample->command.length <= LONGEST_COMMAND && span_ends(line, " "));
}

static bool take_first_line(struct reader *reader, const struct sample_line *sample,
                            struct span line, struct error *err)
{
    bool starts = starts_sample(reader, sample, line);
    bool may_start = sample->command.length <= LONGEST_COMMAND || (sample->fields & HAS_THREAD);
    if (!starts && (reader->state == IN_SAMPLE || !may_start)) {
        notice_losses(reader, line);
        if (reader->state == IN_POSSIBLE_SAMPLE) {
            end_sample(reader, err);
        }
        skip_line(reader, line);
        reader->interrupted = true;
        return true;
    }
    if (!end_sample(reader, err)) {
        return false;
    }
    reader->first_line = reader->stream->line;
    if (starts) {
        begin_sample(reader, sample);
    } else {
        text_truncate(&reader->possible, 0);
        text_add(&reader->possible, line.bytes, line.length);
        reader->state = IN_POSSIBLE_SAMPLE;
    }
    return true;
}

/* A thread may be called "#1". */
static bool is_comment(const struct sample_line *sample, struct span line)
{
    if (*line.bytes != '#') {
        return false;
    }
    return line.length == 1 || is_blank(line.bytes[1]) ||
           (sample->fields == HAS_COMMAND && !span_ends(line, " "));
}

/* Editors and web pages lose the tab before a frame, and a command may look like an address. */
static bool may_be_frame(const struct reader *reader, const struct sample_line *sample,
                         struct span line)
{
    /* perf's "2 out of order events recorded." starts like an address too. */
    if ((sample->fields & HAS_TIME) || (reader->has_tabs && !is_blank(*line.bytes))) {
        return false;
    }
    if (sample->fields == HAS_FRAME) {
        struct span rest = line;
        span_take_word(&rest);
        if (rest.bytes - line.bytes > FLAT_ADDRESS_END) {
            return true;
        }
    }
    if (reader->state != IN_SAMPLE) {
        return reader->state == IN_POSSIBLE_SAMPLE;
    }
    bool is_like_the_last = sample->fields == reader->layout && sample_line_is_certain(sample);
    return !reader->one_line && !is_like_the_last;
}

static bool take_other_line(struct reader *reader, struct span line, struct error *err)
{
    struct sample_line sample;
    sample_line_parse(&sample, line, reader->layout);
    if (sample.side_band.length > 0) {
        count_lost_records(reader, sample.side_band);
        return true;
    }
    if (is_comment(&sample, line) || span_is(sample.event, "metric") ||
        (!(sample.fields & HAS_TIME) && is_line_of_extras(line))) {
        return true;
    }
    bool is_source = reader->state == IN_SAMPLE && !sample_line_is_certain(&sample);
    if (is_source && span_starts(line, "  ") && !is_blank(line.bytes[2]) &&
        take_source(reader, line)) {
        return true;
    }
    /* The physical address follows a call chain, in the columns of a frame but without its tab. */
    if (reader->has_tabs && reader->state == IN_SAMPLE && !reader->one_line &&
        is_blank(*line.bytes) && span_all(span_trim(line), is_hex_digit)) {
        return end_sample(reader, err);
    }
    if ((may_be_frame(reader, &sample, line) && take_frame(reader, line)) ||
        (is_source && take_source(reader, line))) {
        return true;
    }
    return take_first_line(reader, &sample, line, err);
}

/* The frames of inlined functions share an address, and are read together. */
static void skip_cached_callers(struct reader *reader, struct span frame)
{
    if (reader->looked_ahead || !reader->counts || reader->stream->line_end != '\n') {
        return;
    }
    struct span unread = stream_peek(reader->stream, 0);
    struct span next = span_trim_start(unread);
    frame = span_trim_start(frame);
    if (span_equal(span_take(&next, is_hex_digit), span_take(&frame, is_hex_digit))) {
        return;
    }
    reader->looked_ahead = true;
    struct caller_text callers;
    if (caller_text_find(&callers, unread) &&
        call_chain_add_cached(reader->chain, &callers, reader->sample.command)) {
        stream_skip(reader->stream, callers.bytes.length);
        reader->stream->line += callers.lines;
        reader->frames_seen += callers.lines;
    }
}

/* perf's warnings hold blank lines, and a tracepoint's payload may end in a line break. Where first
 * lines have times, the next sample is sure to end this one. */
static bool blank_line_ends_sample(struct reader *reader)
{
    if (reader->state != IN_SAMPLE || !(reader->layout & HAS_TIME)) {
        return true;
    }
    bool frames_follow =
        call_chain_depth(reader->chain) == 0 && span_starts(stream_peek(reader->stream, 1), "\t");
    return !reader->interrupted && !frames_follow;
}

static bool take_line(struct reader *reader, struct span line, struct error *err)
{
    if (span_starts(line, "\t") && take_frame(reader, line)) {
        reader->has_tabs = true;
        skip_cached_callers(reader, line);
        return true;
    }
    if (span_trim_start(line).length == 0) {
        return !blank_line_ends_sample(reader) || end_sample(reader, err);
    }
    /* The rest of a PERF_RECORD_NAMESPACES. */
    if (span_starts(line, "\t\t") && span_find(line, "/0x")) {
        return true;
    }
    struct frame_line stray;
    if (span_starts(line, "\t") && frame_line_parse(&stray, line)) {
        skip_line(reader, line);
        return true;
    }
    return take_other_line(reader, line, err);
}

static bool read_lines(struct reader *reader, struct error *err)
{
    for (struct span line; stream_line(reader->stream, &line);) {
        bool is_too_long = line.length > LIMIT_NAME;
        if (!is_too_long && !take_line(reader, line, err)) {
            return false;
        }
        /* The command is a frame too, and so is the marker of a cut stack. */
        if (is_too_long || call_chain_depth(reader->chain) + reader->sample.cut >= LIMIT_DEPTH) {
            (is_too_long ? limit_refuse_name : limit_refuse_depth)(err);
            return error_prefix(err, "line %" PRIu64, reader->stream->line);
        }
    }
    if (!end_sample(reader, err)) {
        return false;
    }
    skipped_lines_note(&reader->skipped, reader->sink.profile);
    return skipped_lines_check(&reader->skipped, reader->samples_seen + reader->frames_seen, err) &&
           sample_sink_finish(&reader->sink, reader->chain, err);
}

bool perf_script_read(struct reading *reading, struct error *err)
{
    struct reader reader = {
        .stream = reading->stream,
        .sink.profile = reading->profile,
        .sink.stacks_only = reading->options->stacks_only,
        .sink.events.wanted = reading->options->event,
        .chain = call_chain_new(reading->profile),
    };
    bool done = read_lines(&reader, err);
    reading->chose_event = reader.sink.events.chosen != NULL;
    call_chain_free(reader.chain);
    event_choice_release(&reader.sink.events);
    text_release(&reader.possible);
    return done;
}
