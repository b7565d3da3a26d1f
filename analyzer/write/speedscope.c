#include "analyzer/write/speedscope.h"

#include "analyzer/output/json.h"
#include "model/base/pair_set.h"
#include "model/frame_label.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* speedscope takes each of its frames for a function, so ours are merged by name. */
struct functions {
    struct string_set labels;
    uint32_t *of_frame;
    json_t *list;
};

static struct functions list_functions(const struct profile *profile)
{
    struct functions functions = {.of_frame = memory_new(profile->frames.count, sizeof(uint32_t)),
                                  .list = json_array()};
    struct text label = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        text_truncate(&label, 0);
        frame_label_add(profile, frame, &label);
        functions.of_frame[i] =
            string_set_add(&functions.labels, text_string(&label), label.length);
        if (functions.of_frame[i] == json_array_size(functions.list)) {
            json_t *file = frame->file ? json_of_bytes(profile_string(profile, frame->file)) : NULL;
            json_array_append_new(
                functions.list,
                json_pack("{so so*}", "name", json_of_bytes(text_string(&label)), "file", file));
        }
    }
    text_release(&label);
    string_set_release(&functions.labels);
    return functions;
}

/* Path n is pair n - 1: the path of its callers, and its function. */
struct paths {
    struct pair_set pairs;
    struct value *values;
};

static struct paths merge_stacks(const struct profile *profile, const uint32_t *function_of_frame)
{
    struct paths paths = {.values = memory_new(profile->stacks.count, sizeof *paths.values)};
    uint32_t *of_stack = memory_new(profile->stacks.count, sizeof *of_stack);
    for (size_t i = 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        of_stack[i] =
            1 + pair_set_add(&paths.pairs, of_stack[stack.parent], function_of_frame[stack.frame]);
    }
    for (size_t row = 0; row < profile->rows.count; row++) {
        struct value *value = &paths.values[of_stack[profile->rows.items[row].stack]];
        value->samples += profile_value(profile, row).samples;
        value->weight += profile_value(profile, row).weight;
    }
    free(of_stack);
    return paths;
}

static void write_path(const struct paths *paths, size_t path, FILE *stream)
{
    ARRAY(uint64_t) functions = {0};
    for (; path > 0; path = paths->pairs.pairs.items[path - 1].first) {
        ARRAY_PUSH(functions, paths->pairs.pairs.items[path - 1].second);
    }
    fputc('[', stream);
    for (size_t i = functions.count; i-- > 0;) {
        fprintf(stream, "%" PRIu64 "%s", functions.items[i], i ? "," : "");
    }
    fputc(']', stream);
    free(functions.items);
}

/* The arrays are written as they are made: as JSON values they would take gigabytes. "sampleCounts"
 * is not speedscope's, and lets us read the samples back apart from their weights. */
static void write_arrays(const struct paths *paths, FILE *stream)
{
    enum {
        STACKS,
        WEIGHTS,
        COUNTS
    };
    static const char *const keys[] = {
        [STACKS] = "samples", [WEIGHTS] = "weights", [COUNTS] = "sampleCounts"};
    for (size_t array = 0; array < COUNT_OF(keys); array++) {
        fprintf(stream, ",\n\"%s\":[", keys[array]);
        const char *separator = "";
        for (size_t path = 0; path <= paths->pairs.pairs.count; path++) {
            struct value value = paths->values[path];
            if (value.weight == 0) {
                continue;
            }
            fputs(separator, stream);
            separator = ",";
            if (array == STACKS) {
                write_path(paths, path, stream);
            } else {
                fprintf(stream, "%" PRIu64, array == WEIGHTS ? value.weight : value.samples);
            }
        }
        fputc(']', stream);
    }
}

static void write_member(const char *key, json_t *value, FILE *stream)
{
    fprintf(stream, ",\n\"%s\":", key);
    json_dumpf(value, stream, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

void speedscope_write(const struct profile *profile, FILE *stream)
{
    struct functions functions = list_functions(profile);
    struct paths paths = merge_stacks(profile, functions.of_frame);
    struct unit unit = profile_event(profile)->unit;
    bool is_known = unit.kind == UNIT_NANOSECONDS || unit.kind == UNIT_MICROSECONDS ||
                    strcmp(unit.name, "bytes") == 0;
    const char *title = *profile->origin.title ? profile->origin.title : "profile";

    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"", stream);
    write_member("exporter", json_string("flamerig@" FLAMERIG_VERSION), stream);
    write_member("name", json_of_bytes(title), stream);
    write_member("shared", json_pack("{so}", "frames", functions.list), stream);
    fputs(",\n\"profiles\":[{\"type\":\"sampled\",\"startValue\":0", stream);
    write_member("endValue", json_of_count(profile_total(profile).weight), stream);
    write_member("name", json_of_bytes(title), stream);
    write_member("unit", json_string(is_known ? unit.name : "none"), stream);
    write_arrays(&paths, stream);
    fputs("}]}\n", stream);

    pair_set_release(&paths.pairs);
    free(paths.values);
    free(functions.of_frame);
}
