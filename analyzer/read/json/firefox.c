#include "analyzer/read/json/firefox.h"

#include "analyzer/read/json/amounts.h"
#include "analyzer/read/json/values.h"
#include "model/base/span.h"
#include "model/name.h"

#include <math.h>
#include <stdlib.h>

enum {
    LATEST_VERSION = 66
};

/* The tables are each thread's own in earlier versions, and shared in later ones. */
struct reader {
    struct reading *reading;
    json_t *document;
    json_t *thread;
    struct row root;
    uint32_t *stacks; /* for each of the table's: ours under `root`, or STACK_EMPTY until needed */
    size_t stack_count;
    struct amounts amounts;
    double asleep; /* the weight of samples that used no CPU time */
    double total;
};

static json_t *table(const struct reader *reader, const char *name)
{
    json_t *own = json_object_get(reader->thread, name);
    return own ? own : json_object_get(json_object_get(reader->document, "shared"), name);
}

static json_t *at(json_t *array, const json_t *index)
{
    return json_array_get(array, index_of(index, json_array_size(array)));
}

static json_t *cell(const struct reader *reader, const char *name, const char *column,
                    const json_t *row)
{
    return at(json_object_get(table(reader, name), column), row);
}

static json_t *string(const struct reader *reader, const json_t *index)
{
    return at(table(reader, "stringArray"), index);
}

static bool is_address(const char *name)
{
    struct span digits = span_of(name);
    return span_drop_prefix(&digits, "0x") && span_all(digits, is_hex_digit);
}

/* samply leaves most functions to be named later, and calls each by its address until then. */
static void leave_for_naming(const struct reader *reader, struct frame *frame, json_t *library,
                             const json_t *address)
{
    struct profile *profile = reader->reading->profile;
    const char *path = profile_string(profile, frame->module);
    struct text name = {0};
    name_from_path(&name, path, strlen(path));
    frame->name = profile_intern_string(profile, text_string(&name));
    text_release(&name);
    const char *build_id = string_of(json_object_get(library, "codeId"));
    bool *needs_names = reader->reading->options->needs_names;
    if (needs_names && frame->kind == FRAME_USER && span_all(span_of(build_id), is_hex_digit) &&
        index_of(address, UINT32_MAX) != NO_INDEX) {
        frame->build_id = profile_intern_string(profile, build_id);
        frame->address = index_of(address, UINT32_MAX);
        *needs_names = true;
    }
}

static bool read_frame(const struct reader *reader, const json_t *row, uint32_t *number,
                       struct error *err)
{
    struct profile *profile = reader->reading->profile;
    json_t *function = cell(reader, "frameTable", "func", row);
    json_t *name = string(reader, cell(reader, "funcTable", "name", function));
    json_t *library =
        at(json_object_get(reader->document, "libs"),
           cell(reader, "resourceTable", "lib", cell(reader, "funcTable", "resource", function)));
    json_t *category = at(json_object_get(json_object_get(reader->document, "meta"), "categories"),
                          cell(reader, "frameTable", "category", row));
    json_t *file = cell(reader, "funcTable", "fileName", function);
    file = file
               ? file
               : cell(reader, "sources", "filename", cell(reader, "funcTable", "source", function));
    struct frame frame = {
        .module = profile_intern_string(profile, string_of(json_object_get(library, "path"))),
        .file = profile_intern_string(profile, string_of(string(reader, file))),
        .line = (uint32_t)id_of(cell(reader, "frameTable", "line", row)),
        .kind = strcmp(string_of(json_object_get(category, "name")), "Kernel") == 0 ? FRAME_KERNEL
                                                                                    : FRAME_USER,
        .inlined = id_of(cell(reader, "frameTable", "inlineDepth", row)) > 0,
    };
    if (!json_is_string(name)) {
        return error_set(err,
                         "a stack has a frame, a function or a name that the file does not list");
    }
    if (!intern_function(profile, name, &frame.name, err)) {
        return false;
    }
    if (is_address(string_of(name))) {
        leave_for_naming(reader, &frame, library, cell(reader, "frameTable", "address", row));
    }
    *number = profile_frame(profile, frame);
    return true;
}

/* NO_INDEX for a root. A caller comes before its callees, or else the row itself is returned. */
static size_t caller_of(const struct reader *reader, size_t row)
{
    json_t *stacks = table(reader, "stackTable");
    json_t *offset = json_array_get(json_object_get(stacks, "prefixOffset"), row);
    json_t *prefix = json_array_get(json_object_get(stacks, "prefix"), row);
    size_t back = index_of(offset, row + 1);
    if (back == 0 || json_is_null(prefix)) {
        return NO_INDEX;
    }
    size_t caller = back != NO_INDEX ? row - back : index_of(prefix, row);
    return caller == NO_INDEX ? row : caller;
}

static bool read_stack(struct reader *reader, size_t leaf, struct error *err)
{
    ARRAY(size_t) path = {0};
    bool good = true;
    size_t row = leaf;
    for (; good && row != NO_INDEX && reader->stacks[row] == STACK_EMPTY;
         row = caller_of(reader, row)) {
        ARRAY_PUSH(path, row);
        good = caller_of(reader, row) != row ||
               error_set(err, "the caller of stack %zu does not come before it", row);
    }
    uint32_t stack = row == NO_INDEX ? reader->root.stack : reader->stacks[row];
    json_t *frames = json_object_get(table(reader, "stackTable"), "frame");
    while (good && path.count > 0) {
        row = path.items[--path.count];
        uint32_t frame = 0;
        good = read_frame(reader, json_array_get(frames, row), &frame, err);
        stack = reader->stacks[row] =
            good ? profile_stack(reader->reading->profile, stack, frame) : STACK_EMPTY;
    }
    free(path.items);
    return good;
}

static bool read_samples(struct reader *reader, json_t *samples, double scale, struct error *err)
{
    json_t *stacks = json_object_get(samples, "stack");
    json_t *deltas = json_object_get(samples, "timeDeltas");
    double milliseconds = 0;
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        size_t leaf = index_of(json_array_get(stacks, i), reader->stack_count);
        if (leaf == NO_INDEX && !json_is_null(json_array_get(stacks, i))) {
            return error_set(err, "sample %zu has a stack that the file does not list", i);
        }
        if (leaf != NO_INDEX && !read_stack(reader, leaf, err)) {
            return false;
        }
        json_t *weight = json_array_get(json_object_get(samples, "weight"), i);
        json_t *cpu_time = json_array_get(json_object_get(samples, "threadCPUDelta"), i);
        milliseconds = deltas
                           ? milliseconds + json_number_value(json_array_get(deltas, i))
                           : json_number_value(json_array_get(json_object_get(samples, "time"), i));
        struct amount amount = {reader->root,
                                scale * (json_is_number(weight) ? json_number_value(weight) : 1),
                                .time_ns = milliseconds * 1e6};
        amount.row.stack = leaf == NO_INDEX ? reader->root.stack : reader->stacks[leaf];
        reader->total += amount.weight;
        reader->asleep +=
            json_is_number(cpu_time) && json_number_value(cpu_time) == 0 ? amount.weight : 0;
        if (!amounts_add(&reader->amounts, amount, err)) {
            return false;
        }
    }
    return true;
}

static bool read_thread(struct reader *reader, struct error *err)
{
    struct profile *profile = reader->reading->profile;
    json_t *samples = json_object_get(reader->thread, "samples");
    const char *type = string_of(json_object_get(samples, "weightType"));
    bool is_time = strcmp(type, "tracing-ms") == 0;
    const char *unit = is_time ? "nanoseconds" : strcmp(type, "bytes") == 0 ? "bytes" : "samples";
    if (json_array_size(json_object_get(samples, "stack")) == 0) {
        return true;
    }
    if (reader->amounts.list.count > 0 && strcmp(unit, reader->amounts.unit) != 0) {
        return error_set(err, "it counts %s, and an earlier thread %s", unit, reader->amounts.unit);
    }
    reader->amounts.unit = unit;
    struct frame command = {.kind = FRAME_COMMAND};
    if (!intern_function(profile, json_object_get(reader->thread, "name"), &command.name, err)) {
        return false;
    }
    reader->root =
        (struct row){profile_stack(profile, STACK_EMPTY, profile_frame(profile, command)),
                     id_of(json_object_get(reader->thread, "pid")),
                     id_of(json_object_get(reader->thread, "tid")), .cpu = NO_CPU};
    reader->stack_count = json_array_size(json_object_get(table(reader, "stackTable"), "frame"));
    reader->stacks = memory_new(reader->stack_count, sizeof *reader->stacks);
    bool good = read_samples(reader, samples, is_time ? 1e6 : 1, err);
    free(reader->stacks);
    return good;
}

/* The file's times count from when the process or the machine started. */
static void start_at_first_sample(struct amounts *amounts)
{
    double first = INFINITY;
    for (size_t i = 0; i < amounts->list.count; i++) {
        first = fmin(first, amounts->list.items[i].time_ns);
    }
    for (size_t i = 0; first > 0 && i < amounts->list.count; i++) {
        amounts->list.items[i].time_ns -= first;
    }
}

bool firefox_read(struct reading *reading, json_t *document, struct error *err)
{
    json_t *meta = json_object_get(document, "meta");
    int32_t version = id_of(json_object_get(meta, "preprocessedProfileVersion"));
    if (version == 0) {
        error_set(err, "it is Gecko's raw form, which is not a format that we read");
        return error_remedy(err, "Load it into the Firefox Profiler, and download it from there.");
    }
    struct reader reader = {reading, document, .amounts.unit = "samples"};
    json_t *threads = json_object_get(document, "threads");
    bool good = true;
    for (size_t i = 0; good && i < json_array_size(threads); i++) {
        reader.thread = json_array_get(threads, i);
        good = read_thread(&reader, err) || error_prefix(err, "thread %zu", i);
    }
    start_at_first_sample(&reader.amounts);
    good = good && amounts_finish(&reader.amounts, reading, err);
    free(reader.amounts.list.items);
    struct profile *profile = reading->profile;
    profile->origin.title = profile_keep(profile, string_of(json_object_get(meta, "product")));
    if (reader.asleep > 0 && reader.asleep >= reader.total / 100) {
        profile_note(profile,
                     "%.0f%% of the samples are of threads that used no CPU time, so these are not "
                     "shares of CPU time.",
                     100 * reader.asleep / reader.total);
    }
    if (version > LATEST_VERSION) {
        profile_note(profile,
                     "The file is of version %d of the Firefox Profiler's format, and we know up "
                     "to %d: some names may be missing.",
                     version, LATEST_VERSION);
    }
    return good;
}
