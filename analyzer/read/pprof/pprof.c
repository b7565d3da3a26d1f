#include "analyzer/read/pprof/pprof.h"

#include "analyzer/pprof/stored_form.h"
#include "analyzer/read/input/inference.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/pprof/columns.h"
#include "analyzer/read/pprof/locations.h"
#include "analyzer/read/pprof/time_log.h"

#include <stdlib.h>

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
};

struct path_entry {
    uint32_t stack;
    uint32_t frame; /* its leaf */
};

struct reader {
    struct pprof_file file;
    struct pprof_frames frames;
    struct profile *profile;
    unsigned version; /* of our stored form; 0 for another tool's file */
    struct pprof_columns columns;
    /* The last sample's stack, from the root. The next one often shares most of it. */
    ARRAY(struct path_entry) path;
    uint64_t locations_named;
    uint64_t frames_named;
    const Pprof__TimeLog *log; /* NULL unless the file is ours and has one */
    struct log_context log_context;
};

static bool keep_string(struct reader *reader, int64_t index, const char **kept, struct error *err)
{
    struct span string;
    bool found = pprof_file_string(&reader->file, index, &string, err);
    *kept = profile_string(reader->profile,
                           profile_intern(reader->profile, string.bytes, string.length));
    return found;
}

static bool read_comments(struct reader *reader, struct error *err)
{
    const Pprof__Profile *tables = reader->file.tables;
    if (tables->n_comment > LIMIT_PPROF_COMMENTS) {
        return error_set(err, "it has more than the limit of %s comments",
                         grouped(LIMIT_PPROF_COMMENTS).digits);
    }
    for (size_t i = 0; i < tables->n_comment; i++) {
        struct span comment;
        if (!pprof_file_string(&reader->file, tables->comment[i], &comment, err) ||
            !stored_form_read_version(comment, &reader->version, err) ||
            (reader->version && !stored_form_apply_comment(reader->profile, comment, err))) {
            return false;
        }
    }
    /* Another tool may have kept our comments and changed the columns. */
    if (tables->n_sample_type != VALUES_PER_EVENT * reader->profile->event_count) {
        reader->version = 0;
        reader->profile->event_count = 1;
    }
    return true;
}

static bool read_types(struct reader *reader, struct error *err)
{
    const Pprof__Profile *tables = reader->file.tables;
    for (size_t i = 0; i < tables->n_sample_type; i++) {
        struct value_type value;
        if (!keep_string(reader, tables->sample_type[i]->type, &value.type, err) ||
            !keep_string(reader, tables->sample_type[i]->unit, &value.unit, err)) {
            return false;
        }
        ARRAY_PUSH(reader->columns.types, value);
    }
    return reader->columns.types.count > 0 || pprof_damaged(err, "it has no sample types");
}

static bool choose_columns(struct reader *reader, const char *wanted, struct error *err)
{
    const char *preferred = NULL;
    return keep_string(reader, reader->file.tables->default_sample_type, &preferred, err) &&
           pprof_columns_choose(&reader->columns, &reader->file, wanted, preferred, reader->profile,
                                err);
}

static void describe_foreign_origin(struct reader *reader)
{
    struct origin *origin = &reader->profile->origin;
    struct value_type weight = reader->columns.types.items[reader->columns.weight];
    int64_t period = reader->file.tables->period;
    struct event *event = &reader->profile->events[0];
    event->name = weight.type;
    event->kind = event_is_wait(event) ? event->kind : event_kind_named(weight.type);
    event->unit =
        unit_named(pprof_column_is_count(&reader->columns, reader->columns.weight) ? weight.type
                                                                                   : weight.unit);
    if (reader->columns.samples == (ssize_t)reader->columns.weight) {
        event->unit = unit_named("samples");
    }
    if (event->kind == EVENT_RUNTIME_CLOCK && event->unit.kind == UNIT_NANOSECONDS) {
        origin->cpu_time_ns = profile_total(reader->profile).weight;
        event->frequency = period > 0 ? (uint32_t)(NANOSECONDS_PER_SECOND / period) : 0;
    }
    if (reader->columns.samples == NO_COLUMN) {
        profile_note(reader->profile,
                     "The file does not count samples, so each of its records "
                     "stands for one. Shares go by %s.",
                     weight.type);
    }
    infer_quality(reader->profile);
}

static bool find_stack(struct reader *reader, const uint64_t *locations, size_t location_count,
                       uint32_t *stack, struct error *err)
{
    size_t depth = 0;
    *stack = STACK_EMPTY;
    for (size_t i = location_count; i-- > 0;) {
        size_t count = 0;
        const uint32_t *frames = pprof_frames_of(&reader->frames, locations[i], &count);
        if (!frames) {
            return pprof_damaged(err, "it names a location that it lacks");
        }
        if (depth + count > LIMIT_DEPTH) {
            return limit_refuse_depth(err);
        }
        reader->frames_named += count;
        if (reader->frames_named > ++reader->locations_named * LIMIT_FRAMES_PER_LOCATION &&
            reader->frames_named > LIMIT_FRAMES_FREELY) {
            error_set(err, "its locations average more than the limit of %d inlined frames",
                      LIMIT_FRAMES_PER_LOCATION);
            return error_remedy(err,
                                "Check that the file is whole, or convert it to folded stacks.");
        }
        for (size_t j = 0; j < count; j++, depth++) {
            if (depth == reader->path.count || reader->path.items[depth].frame != frames[j]) {
                reader->path.count = depth;
                ARRAY_PUSH(reader->path,
                           {profile_stack(reader->profile, *stack, frames[j]), frames[j]});
            }
            *stack = reader->path.items[depth].stack;
        }
    }
    return true;
}

static bool read_labels(const struct reader *reader, const Pprof__Sample *sample, struct row *row,
                        struct error *err)
{
    int64_t values[LABEL_COUNT] = {[LABEL_CPU] = NO_CPU};
    for (size_t i = 0; i < sample->n_label; i++) {
        struct span key;
        if (!pprof_file_string(&reader->file, sample->label[i]->key, &key, err)) {
            return false;
        }
        for (int label = 0; label < LABEL_COUNT; label++) {
            if (span_is(key, ROW_LABEL_KEYS[label])) {
                values[label] = sample->label[i]->num;
                break;
            }
        }
    }
    if ((uint64_t)values[LABEL_SLICE] >= SLICE_LIMIT || values[LABEL_CPU] < NO_CPU ||
        values[LABEL_CPU] > LIMIT_CPU) {
        return pprof_damaged(err, "its time slice or its CPU is out of range");
    }
    row->pid = (int32_t)values[LABEL_PID];
    row->tid = (int32_t)values[LABEL_TID];
    row->cpu = (int32_t)values[LABEL_CPU];
    row->slice = (uint32_t)values[LABEL_SLICE];
    row->flags = (uint32_t)values[LABEL_FLAGS];
    return true;
}

static bool read_value(const struct reader *reader, const Pprof__Sample *sample, size_t event,
                       struct value *value, struct error *err)
{
    const int64_t *columns = sample->value + VALUES_PER_EVENT * event;
    int64_t weight = columns[reader->columns.weight];
    int64_t samples =
        reader->columns.samples == NO_COLUMN ? weight != 0 : columns[reader->columns.samples];
    if (weight < 0 || samples < 0) {
        return pprof_columns_refuse_negative(&reader->columns, &reader->file, err);
    }
    *value = (struct value){(uint64_t)samples, (uint64_t)weight};
    return true;
}

static bool take_sample(void *context, const Pprof__Sample *sample, struct error *err)
{
    struct reader *reader = context;
    if (sample->n_value != reader->columns.types.count) {
        return pprof_damaged(err, "its values do not match the sample types");
    }
    struct row row = {.cpu = NO_CPU};
    bool has_row = false;
    for (size_t event = 0; event < reader->profile->event_count; event++) {
        struct value value = {0};
        if (!read_value(reader, sample, event, &value, err)) {
            return false;
        }
        if (value.samples == 0 && value.weight == 0) {
            continue;
        }
        has_row = has_row || (find_stack(reader, sample->location_id, sample->n_location_id,
                                         &row.stack, err) &&
                              (!reader->version || read_labels(reader, sample, &row, err)));
        if (!has_row || !row_table_add(&reader->profile->rows, row, event, value, err)) {
            return false;
        }
    }
    if (reader->log) {
        ARRAY_PUSH(reader->log_context.samples, row);
    }
    return profile_check_size(reader->profile, err);
}

static bool read_log(struct reader *reader, struct error *err)
{
    for (size_t i = 0; i < reader->log->n_waker; i++) {
        const Pprof__Waker *waker = reader->log->waker[i];
        uint32_t stack = STACK_EMPTY;
        if (!find_stack(reader, waker->location_id, waker->n_location_id, &stack, err) ||
            !profile_check_size(reader->profile, err)) {
            return false;
        }
        ARRAY_PUSH(reader->log_context.waker_stacks, stack);
    }
    return pprof_read_log(reader->log, &reader->log_context, reader->profile, err);
}

static bool read_file(struct reader *reader, struct reading *reading, struct error *err)
{
    if (!read_comments(reader, err) || !read_types(reader, err)) {
        return false;
    }
    reading->chose_event = !reader->version;
    reader->log = reader->version ? reader->file.tables->time_log : NULL;
    if ((!reader->version && !choose_columns(reader, reading->options->event, err)) ||
        !pprof_frames_load(&reader->frames, &reader->file, reader->version, reader->profile, err) ||
        !pprof_file_each_sample(&reader->file, take_sample, reader, err) ||
        (reader->log && !read_log(reader, err))) {
        return false;
    }
    reader->profile->origin.start_unix_ns = (uint64_t)reader->file.tables->time_nanos;
    reader->profile->origin.duration_ns = (uint64_t)reader->file.tables->duration_nanos;
    if (!reader->version) {
        describe_foreign_origin(reader);
    }
    return true;
}

bool pprof_recognise(struct span head)
{
    return pprof_file_starts(head);
}

bool pprof_read(struct reading *reading, struct error *err)
{
    struct reader reader = {.profile = reading->profile, .columns = {.samples = 0, .weight = 1}};
    bool done =
        pprof_file_load(&reader.file, reading->stream, err) && read_file(&reader, reading, err);
    free(reader.path.items);
    free(reader.log_context.samples.items);
    free(reader.log_context.waker_stacks.items);
    free(reader.columns.types.items);
    pprof_frames_release(&reader.frames);
    pprof_file_release(&reader.file);
    return done;
}
