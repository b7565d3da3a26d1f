#include "analyzer/write/speedscope.h"

#include "analyzer/output/json.h"
#include "analyzer/transform/call_tree.h"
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

static void write_path(const struct call_tree *tree, size_t path, FILE *stream)
{
    ARRAY(uint64_t) functions = {0};
    for (; path > 0; path = call_tree_node(tree, path).first) {
        ARRAY_PUSH(functions, call_tree_node(tree, path).second);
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
static void write_arrays(const struct call_tree *tree, FILE *stream)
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
        for (size_t path = 0; path < tree->self.count; path++) {
            struct value value = tree->self.items[path];
            if (value.weight == 0) {
                continue;
            }
            fputs(separator, stream);
            separator = ",";
            if (array == STACKS) {
                write_path(tree, path, stream);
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
    struct call_tree tree = call_tree_make(profile, functions.of_frame, NULL);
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
    write_arrays(&tree, stream);
    fputs("}]}\n", stream);

    call_tree_release(&tree);
    free(functions.of_frame);
}
