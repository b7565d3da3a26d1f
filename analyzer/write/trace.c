#include "analyzer/write/trace.h"

#include "analyzer/output/json.h"
#include "analyzer/output/trust.h"
#include "analyzer/waits/idle.h"
#include "analyzer/waits/json.h"
#include "analyzer/waits/stack_names.h"

#include <inttypes.h>
#include <stdlib.h>

/* A frame for as long as neighbouring entries share it. Times are the trace's: microseconds. */
struct slice {
    uint32_t frame;
    uint64_t from;
    uint64_t to;
    const struct log_entry *wait; /* instead of a frame, on top of a wait's user frames; or NULL */
};

struct trace_writer {
    const struct profile *profile;
    FILE *stream;
    struct idle_waits *idle;
    uint64_t usual_gap; /* between two samples of a thread */
    uint64_t flows;

    /* Of the thread in hand. */
    ARRAY(struct slice) slices; /* each before those within it, which viewers need */
    ARRAY(size_t) open;
    ARRAY(uint32_t) frames; /* of the entry in hand, innermost first */
    uint64_t reached;
};

static uint64_t trace_time(const struct trace_writer *writer, uint64_t time_ns)
{
    return (writer->profile->origin.offset_ns + time_ns) / 1000;
}

/* Releases the value. */
static void write_value(const struct trace_writer *writer, json_t *value)
{
    json_dumpf(value, writer->stream, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

/* The caller adds any further keys, and the closing brace. */
static void start_event(const struct trace_writer *writer, char phase, const char *name,
                        int32_t pid, int32_t tid)
{
    fprintf(writer->stream, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase, pid, tid);
    write_value(writer, json_of_bytes(name));
}

static void end_with_arguments(const struct trace_writer *writer, json_t *arguments)
{
    fputs(",\"args\":", writer->stream);
    write_value(writer, arguments);
    fputc('}', writer->stream);
}

static json_t *stack_text(const struct profile *profile, uint32_t stack)
{
    struct text text = {0};
    stack_names_join(&text, profile, stack, ";");
    json_t *string = json_of_bytes(text_string(&text));
    text_release(&text);
    return string;
}

/* An arrow needs a slice at each end, so the waker gets one of no length. */
static void write_arrow(struct trace_writer *writer, const struct slice *slice, struct waker waker)
{
    const struct log_entry *wait = slice->wait;
    start_event(writer, 'X', "wake-up", waker.pid, waker.tid);
    fprintf(writer->stream, ",\"cat\":\"wake-up\",\"ts\":%" PRIu64 ",\"dur\":0", slice->to - 1);
    end_with_arguments(writer, json_pack("{si so}", "wakes", wait->tid, "stack",
                                         stack_text(writer->profile, waker.stack)));
    writer->flows++;
    for (int arrives = false; arrives <= true; arrives++) {
        start_event(writer, arrives ? 'f' : 's', "wake-up", arrives ? wait->pid : waker.pid,
                    arrives ? wait->tid : waker.tid);
        fprintf(writer->stream, ",\"cat\":\"wake-up\",\"ts\":%" PRIu64 ",\"id\":%" PRIu64 "%s}",
                slice->to - 1, writer->flows, arrives ? ",\"bp\":\"e\"" : "");
    }
}

static void write_wait(struct trace_writer *writer, const struct slice *slice)
{
    const struct profile *profile = writer->profile;
    const struct log_entry *wait = slice->wait;
    bool idle = idle_waits_has(writer->idle, wait->tid, wait->stack);
    json_t *arguments =
        json_pack("{so sb}", "stack", stack_text(profile, wait->stack), "idle", idle);
    if (wait->waker != 0) {
        json_object_set_new(arguments, "waker", waker_json(profile, wait->waker));
    }
    start_event(writer, 'X', thread_state_word(stack_state(profile, wait->stack)), wait->pid,
                wait->tid);
    fprintf(writer->stream, ",\"cat\":\"wait\",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64, slice->from,
            slice->to - slice->from);
    end_with_arguments(writer, arguments);
    if (wait->waker != 0 && !idle && time_log_waker(&profile->log, wait->waker).flags == 0) {
        write_arrow(writer, slice, time_log_waker(&profile->log, wait->waker));
    }
}

static void write_slices(struct trace_writer *writer, const struct log_entry *thread)
{
    for (size_t i = 0; i < writer->slices.count; i++) {
        const struct slice *slice = &writer->slices.items[i];
        if (slice->wait) {
            write_wait(writer, slice);
            continue;
        }
        const struct frame *frame = &writer->profile->frames.items[slice->frame];
        start_event(writer, 'X', profile_string(writer->profile, frame->name), thread->pid,
                    thread->tid);
        fprintf(writer->stream, ",\"cat\":\"%s\",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64 "}",
                frame->kind == FRAME_KERNEL ? "kernel" : "user", slice->from,
                slice->to - slice->from);
    }
    writer->slices.count = writer->open.count = writer->reached = 0;
}

/* A wait's kernel frames are the same few each time, and would be most of the file. */
static void list_frames(struct trace_writer *writer, const struct log_entry *entry)
{
    const struct profile *profile = writer->profile;
    writer->frames.count = 0;
    for (uint32_t at = entry->stack; at != STACK_EMPTY; at = profile->stacks.items[at].parent) {
        const struct frame *frame = profile_leaf(profile, at);
        bool ends_wait = entry->marks & ENTRY_WAIT && writer->frames.count == 0 &&
                         (frame->kind == FRAME_KERNEL || frame->kind == FRAME_MARKER);
        if (frame->kind != FRAME_COMMAND && !ends_wait) {
            ARRAY_PUSH(writer->frames, profile->stacks.items[at].frame);
        }
    }
}

static void add_slices(struct trace_writer *writer, const struct log_entry *entry, uint64_t from,
                       uint64_t to)
{
    const struct frame *frames = writer->profile->frames.items;
    list_frames(writer, entry);
    writer->open.count = from == writer->reached ? writer->open.count : 0;
    for (size_t depth = 0; depth < writer->frames.count; depth++) {
        uint32_t frame = writer->frames.items[writer->frames.count - 1 - depth];
        if (depth == writer->open.count ||
            frames[writer->slices.items[writer->open.items[depth]].frame].name !=
                frames[frame].name) {
            writer->open.count = depth;
            ARRAY_PUSH(writer->open, writer->slices.count);
            ARRAY_PUSH(writer->slices, {.frame = frame, .from = from});
        }
        writer->slices.items[writer->open.items[depth]].to = to;
    }
    writer->open.count = writer->frames.count;
    if (entry->marks & ENTRY_WAIT) {
        ARRAY_PUSH(writer->slices, {.from = from, .to = to, .wait = entry});
    }
    writer->reached = to;
}

static uint64_t sample_length(const struct trace_writer *writer, const struct log_entry *sample)
{
    enum unit_kind unit = profile_event(writer->profile)->unit.kind;
    double weight = (double)sample->weight * time_log_multiple(&writer->profile->log, sample);
    return unit == UNIT_NANOSECONDS    ? (uint64_t)(weight / 1e3)
           : unit == UNIT_MICROSECONDS ? (uint64_t)weight
                                       : writer->usual_gap;
}

/* A sample covers its period, up to its time. It joins the entry before it across half a period. */
static void add_entry(struct trace_writer *writer, const struct log_entry *entry)
{
    uint64_t from = trace_time(writer, entry->time_ns);
    uint64_t to = trace_time(writer, log_entry_end(entry));
    if (!event_may_measure_time(profile_event(writer->profile))) {
        start_event(writer, 'i', profile_event(writer->profile)->name, entry->pid, entry->tid);
        fprintf(writer->stream, ",\"s\":\"t\",\"ts\":%" PRIu64, from);
        end_with_arguments(writer, json_pack("{so so}", "weight", json_of_count(entry->weight),
                                             "stack", stack_text(writer->profile, entry->stack)));
        return;
    }
    if (!(entry->marks & ENTRY_WAIT)) {
        uint64_t length = sample_length(writer, entry);
        from = to > writer->reached + length + length / 2 ? to - length : writer->reached;
    }
    from = from > writer->reached ? from : writer->reached;
    /* The first sample may be at time 0, and a thread may be sampled twice within a tick. */
    add_slices(writer, entry, from, to > from ? to : from + 1);
}

static int compare_gaps(const void *one, const void *other)
{
    return (*(const uint64_t *)one > *(const uint64_t *)other) -
           (*(const uint64_t *)one < *(const uint64_t *)other);
}

static uint64_t find_usual_gap(const struct time_log *log)
{
    ARRAY(uint64_t) gaps = {0};
    for (size_t i = 1; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        if (entry->event == 0 && entry->time_ns > entry[-1].time_ns) {
            ARRAY_PUSH(gaps, (entry->time_ns - entry[-1].time_ns) / 1000);
        }
    }
    uint64_t median = 0;
    if (gaps.count > 0) {
        qsort(gaps.items, gaps.count, sizeof *gaps.items, compare_gaps);
        median = gaps.items[gaps.count / 2];
    }
    free(gaps.items);
    return median;
}

static void finish_thread(struct trace_writer *writer, const struct log_entry *last)
{
    json_t *name =
        json_pack("{so}", "name", json_of_bytes(stack_command(writer->profile, last->stack)));
    if (last->tid == last->pid) {
        start_event(writer, 'M', "process_name", last->pid, last->tid);
        end_with_arguments(writer, json_incref(name));
    }
    start_event(writer, 'M', "thread_name", last->pid, last->tid);
    end_with_arguments(writer, name);
    write_slices(writer, last);
}

/* The first event, so that each of the others can start with a comma. */
static void write_trust(const struct trace_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct text trust = {0};
    trust_line(profile, &trust);
    fprintf(writer->stream,
            "{\"ph\":\"i\",\"pid\":%d,\"tid\":%d,\"name\":\"Recorded by Flamerig\",\"s\":\"g\","
            "\"ts\":%" PRIu64,
            profile->log.entries.items[0].pid, profile->log.entries.items[0].tid,
            trace_time(writer, 0));
    end_with_arguments(writer,
                       json_pack("{so so}", "trust", json_of_bytes(text_string(&trust)), "notes",
                                 json_of_strings(profile->notes.items, profile->notes.count)));
    text_release(&trust);
}

bool trace_check(const struct profile *profile, struct error *err)
{
    if (profile->log.entries.count > 0) {
        return true;
    }
    error_set(err, "a trace needs each sample's time, and the input does not have it");
    return error_remedy(err, "Record again, or export perf.data or `perf script` text. Folded "
                             "stacks and the files of earlier releases have no exact times.");
}

void trace_write(const struct profile *profile, FILE *stream)
{
    struct trace_writer writer = {.profile = profile,
                                  .stream = stream,
                                  .idle = idle_waits_find(profile),
                                  .usual_gap = find_usual_gap(&profile->log)};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", stream);
    write_trust(&writer);
    const struct log_entry *entries = profile->log.entries.items;
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        if (entries[i].event == 0) {
            add_entry(&writer, &entries[i]);
        }
        if (i + 1 == profile->log.entries.count || entries[i + 1].tid != entries[i].tid ||
            entries[i + 1].pid != entries[i].pid) {
            finish_thread(&writer, &entries[i]);
        }
    }
    fputs("\n]}\n", stream);
    idle_waits_free(writer.idle);
    free(writer.slices.items);
    free(writer.open.items);
    free(writer.frames.items);
}
