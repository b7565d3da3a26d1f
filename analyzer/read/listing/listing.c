#include "analyzer/read/listing/listing.h"

#include "analyzer/read/input/event_choice.h"
#include "analyzer/read/input/inference.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/input/plausible_name.h"
#include "analyzer/read/input/skipped_lines.h"
#include "analyzer/read/input/traced_frame.h"
#include "model/frame_label.h"
#include "model/name.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Where a tool does not say which stack is the kernel's, its outermost frame starts like one of
 * these. */
static const char *const KERNEL_ENTRIES[] = {
    "entry_SYSCALL",
    "entry_SYSENTER",
    "entry_INT80",
    "asm_sysvec_",
    "asm_exc_",
    "asm_common_interrupt",
    "ret_from_fork",
    "ret_from_intr",
    "secondary_startup_",
    "common_startup_",
    "el0t_64_",
    "el0_sync",
    "system_call_fastpath",
    "apic_timer_interrupt",
};

struct reader {
    struct profile *profile;
    struct event_choice maps;
    struct skipped_lines skipped;
    struct text scratch;

    bool in_map;
    struct text map;
    ARRAY(struct frame) keys;   /* the parts of the key that are not stacks */
    ARRAY(struct frame) frames; /* leaf first */
    size_t stack_start;         /* in `frames`, of the stack being read */
    uint64_t first_line;
};

static bool is_part_of_identifier(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Takes "@name[". */
static bool take_map_start(struct span *line, struct span *map)
{
    struct span rest = *line;
    if (!span_drop_prefix(&rest, "@")) {
        return false;
    }
    span_take(&rest, is_part_of_identifier);
    *map = span_between(line->bytes, rest.bytes);
    if (!span_drop_prefix(&rest, "[")) {
        return false;
    }
    *line = rest;
    return true;
}

/* Takes "]: 7". */
static bool take_map_end(struct span *line, struct span *count)
{
    struct span rest = span_trim_end(*line);
    *count = span_take_last(&rest, is_digit);
    if (count->length == 0 || !span_drop_suffix(&rest, "]: ")) {
        return false;
    }
    *line = rest;
    return true;
}

/* bcc's "-    nginx (811)". */
static bool parse_task(struct span line, struct span *command)
{
    *command = span_trim(line);
    bool is_task = span_starts(line, "  ") && span_drop_prefix(command, "-  ") &&
                   span_drop_suffix(command, ")") && span_take_last(command, is_digit).length > 0 &&
                   span_drop_suffix(command, " (");
    *command = span_trim_start(*command);
    return is_task;
}

/* The same from bcc's stackcount: "    nginx [811]". Its Python may spell the name b'nginx'. */
static bool parse_counted_task(struct span line, struct span *command)
{
    *command = line;
    if (!span_drop_prefix(command, "    ") || !span_drop_suffix(command, "]") ||
        span_take_last(command, is_digit).length == 0 || !span_drop_suffix(command, " [") ||
        command->length == 0 || is_blank(*command->bytes)) {
        return false;
    }
    if (span_ends(*command, "'") && span_drop_prefix(command, "b'")) {
        span_drop_suffix(command, "'");
    }
    return command->length <= LONGEST_COMMAND;
}

bool listing_matches_line(struct span line)
{
    struct span part;
    if (!take_map_start(&line, &part)) {
        return parse_task(line, &part) || parse_counted_task(line, &part);
    }
    line = span_trim_end(line);
    return line.length == 0 || span_ends(line, ",") || take_map_end(&line, &part);
}

static void add_frame(struct reader *reader, struct span text)
{
    struct profile *profile = reader->profile;
    struct traced_frame traced = traced_frame_parse(text);
    if (traced.symbol.length == 0) {
        name_from_path(&reader->scratch, traced.module.bytes, traced.module.length);
    } else {
        name_from_symbol(&reader->scratch, traced.symbol.bytes, traced.symbol.length);
    }
    struct span name = {reader->scratch.bytes, reader->scratch.length};
    struct frame frame = frame_label_parse(profile, name);
    if (frame.module == 0) {
        frame.module = profile_intern(profile, traced.module.bytes, traced.module.length);
    }
    frame.file = profile_intern(profile, traced.file.bytes, traced.file.length);
    frame.line = traced.line;
    frame.inlined |= traced.inlined;
    frame.kind = traced.in_kernel ? FRAME_KERNEL : frame.kind;
    ARRAY_PUSH(reader->frames, frame);
}

static bool is_surely_kernel(const struct reader *reader, const struct frame *frame)
{
    struct span name = span_of(profile_string(reader->profile, frame->name));
    for (size_t i = 0; i < COUNT_OF(KERNEL_ENTRIES); i++) {
        if (span_starts(name, KERNEL_ENTRIES[i])) {
            return true;
        }
    }
    return frame->kind == FRAME_KERNEL;
}

static void move_to_kernel(struct reader *reader, struct frame *frame)
{
    const char *module = frame->module ? profile_string(reader->profile, frame->module) : "kernel";
    name_from_path(&reader->scratch, module, strlen(module));
    frame->module = profile_intern(reader->profile, reader->scratch.bytes, reader->scratch.length);
    frame->kind = FRAME_KERNEL;
}

/* The stack's frames before `kernel_end` are the kernel's. */
static void end_stack_with_kernel(struct reader *reader, size_t kernel_end)
{
    struct frame *frames = reader->frames.items;
    for (size_t i = reader->frames.count; i-- > reader->stack_start;) {
        if (frames[i].inlined && frames[i].module == 0 && i + 1 < reader->frames.count) {
            frames[i].module = frames[i + 1].module;
        }
        if (i < kernel_end) {
            move_to_kernel(reader, &frames[i]);
        }
    }
    reader->stack_start = reader->frames.count;
}

static void end_stack(struct reader *reader)
{
    size_t end = reader->frames.count;
    while (end > reader->stack_start && !is_surely_kernel(reader, &reader->frames.items[end - 1])) {
        end--;
    }
    end_stack_with_kernel(reader, end);
}

static void add_key(struct reader *reader, struct span key)
{
    uint32_t name = profile_intern(reader->profile, key.bytes, key.length);
    ARRAY_PUSH(reader->keys,
               {.name = name, .kind = reader->keys.count ? FRAME_USER : FRAME_COMMAND});
}

static bool is_not_comma(char byte)
{
    return byte != ',';
}

static void add_keys(struct reader *reader, struct span text)
{
    end_stack(reader);
    do {
        struct span key = span_trim(span_take(&text, is_not_comma));
        if (key.length > 0) {
            add_key(reader, key);
        }
    } while (span_drop_prefix(&text, ","));
}

static void clear_entry(struct reader *reader)
{
    reader->keys.count = reader->frames.count = reader->stack_start = 0;
    reader->in_map = false;
}

/* An entry that never got its count. */
static void abandon_entry(struct reader *reader)
{
    if (reader->in_map || reader->frames.count > 0) {
        skipped_lines_add(&reader->skipped, reader->first_line, span_of("a stack without a count"));
    }
    clear_entry(reader);
}

static bool check_depth(const struct reader *reader, struct error *err)
{
    return reader->frames.count + reader->keys.count <= LIMIT_DEPTH || limit_refuse_depth(err);
}

/* The keys are the root, and the kernel's frames the leaves, in whichever order they came. */
static bool add_entry(struct reader *reader, struct span digits, struct error *err)
{
    if (!check_depth(reader, err)) {
        return false;
    }
    struct profile *profile = reader->profile;
    struct row row = {.cpu = NO_CPU};
    uint64_t samples = 0;
    samples = span_to_number(digits, &samples) ? samples : UINT64_MAX;
    struct span map = {text_string(&reader->map), reader->map.length};
    bool counts =
        samples > 0 && (!reader->in_map || event_choice_take(&reader->maps, map, samples));
    end_stack(reader);
    for (size_t i = 0; counts && i < reader->keys.count; i++) {
        row.stack =
            profile_stack(profile, row.stack, profile_frame(profile, reader->keys.items[i]));
    }
    for (int in_kernel = 0; counts && in_kernel < 2; in_kernel++) {
        for (size_t i = reader->frames.count; i-- > 0;) {
            struct frame frame = reader->frames.items[i];
            if ((frame.kind == FRAME_KERNEL) == in_kernel) {
                row.stack = profile_stack(profile, row.stack, profile_frame(profile, frame));
            }
        }
    }
    clear_entry(reader);
    struct value value = {event_is_wait(profile_event(profile)) ? 1 : samples, samples};
    return !counts || profile_add(profile, row, value, err);
}

static bool take_map_line(struct reader *reader, struct span line, struct error *err)
{
    struct span count;
    bool ends = take_map_end(&line, &count);
    add_keys(reader, line);
    return !ends || add_entry(reader, count, err);
}

/* A line that is not indented. Returns whether it is one that the tools print beside the stacks. */
static bool take_remark(struct profile *profile, struct span line)
{
    if (span_starts(line, "Tracing off-CPU time (us)") && profile->rows.count == 0) {
        profile_set_event(profile, 0,
                          (struct event){"off-cpu", EVENT_OFF_CPU, unit_named("microseconds"), 0});
        profile_note(profile, "The listing gives each stack's time off the CPU, and not how often "
                              "it waited. Each counts as one sample, so intervals are wide.");
        return true;
    }
    return span_starts(line, "Attach") || span_starts(line, "Sampling at") ||
           span_starts(line, "Detaching") || span_is(line, "^C");
}

static bool take_line(struct reader *reader, struct span line, uint64_t number, struct error *err)
{
    struct span content = span_trim(line);
    struct span part;
    if (content.length == 0) {
        return true;
    }
    if (!reader->in_map && reader->frames.count == 0) {
        reader->first_line = number;
    }
    if (take_map_start(&content, &part)) {
        abandon_entry(reader);
        reader->in_map = true;
        reader->first_line = number;
        text_truncate(&reader->map, 0);
        text_add(&reader->map, part.bytes, part.length);
        return take_map_line(reader, content, err);
    }
    if (reader->in_map && (*content.bytes == ',' || *content.bytes == ']')) {
        return take_map_line(reader, content, err);
    }
    if (!reader->in_map && !is_blank(*line.bytes)) {
        if (!take_remark(reader->profile, content)) {
            skipped_lines_add(&reader->skipped, number, line);
        }
    } else if (!reader->in_map && span_all(content, is_digit)) {
        return add_entry(reader, content, err);
    } else if (parse_task(line, &part) || (!reader->in_map && parse_counted_task(line, &part))) {
        add_key(reader, part);
    } else if (span_is(content, "--")) {
        /* bcc's -d puts this after the kernel's frames. */
        end_stack_with_kernel(reader, reader->frames.count);
    } else if (span_is(content, "-")) {
        end_stack(reader);
    } else {
        add_frame(reader, line);
    }
    return true;
}

static bool read_lines(struct reader *reader, struct stream *stream, struct error *err)
{
    for (struct span line; stream_line(stream, &line);) {
        bool taken = (line.length <= LIMIT_NAME || limit_refuse_name(err)) &&
                     take_line(reader, line, stream->line, err) && check_depth(reader, err);
        if (!taken) {
            return error_prefix(err, "line %" PRIu64, stream->line);
        }
    }
    abandon_entry(reader);
    infer_quality(reader->profile);
    infer_waits(reader->profile);
    skipped_lines_note(&reader->skipped, reader->profile);
    return event_choice_finish(&reader->maps, reader->profile, err);
}

bool listing_read(struct reading *reading, struct error *err)
{
    struct reader reader = {.profile = reading->profile, .maps.wanted = reading->options->event};
    bool done = read_lines(&reader, reading->stream, err);
    reading->chose_event = reader.maps.chosen != NULL;
    event_choice_release(&reader.maps);
    text_release(&reader.scratch);
    text_release(&reader.map);
    free(reader.keys.items);
    free(reader.frames.items);
    return done;
}
