#include "analyzer/read/json/cpuprofile.h"

#include "analyzer/read/json/amounts.h"
#include "analyzer/read/json/values.h"
#include "model/base/pair_set.h"
#include "model/base/span.h"

#include <math.h>
#include <stdlib.h>

struct node {
    size_t parent; /* NO_INDEX for a root */
    uint32_t stack;
    enum {
        UNSEEN,
        CLIMBED,
        PLACED
    } state;
};

struct reader {
    struct profile *profile;
    json_t *source; /* the array of nodes */
    struct pair_set ids;
    struct node *nodes; /* in its order */
    struct amounts amounts;
};

static size_t find_node(const struct reader *reader, const json_t *id)
{
    uint32_t position = 0;
    return pair_set_find(&reader->ids, index_of(id, UINT32_MAX), 0, &position) ? position
                                                                               : NO_INDEX;
}

/* A node lists its children, or else names its parent. */
static bool link_nodes(struct reader *reader, struct error *err)
{
    size_t count = json_array_size(reader->source);
    ARRAY_RESERVE(reader->ids.pairs, count);
    for (size_t i = 0; i < count; i++) {
        size_t id = index_of(json_object_get(json_array_get(reader->source, i), "id"), UINT32_MAX);
        if (id == NO_INDEX || pair_set_add(&reader->ids, id, 0) != i) {
            return error_set(err, "node %zu has no id of its own", i);
        }
    }
    for (size_t i = 0; i < count; i++) {
        reader->nodes[i].parent =
            find_node(reader, json_object_get(json_array_get(reader->source, i), "parent"));
    }
    for (size_t i = 0; i < count; i++) {
        json_t *children = json_object_get(json_array_get(reader->source, i), "children");
        for (size_t j = 0; j < json_array_size(children); j++) {
            size_t child = find_node(reader, json_array_get(children, j));
            if (child == NO_INDEX ||
                (reader->nodes[child].parent != NO_INDEX && reader->nodes[child].parent != i)) {
                return error_set(err, "node %zu has a child that is missing, or is another's too",
                                 i);
            }
            reader->nodes[child].parent = i;
        }
    }
    return true;
}

/* V8 gives only the line on which a function starts, from 0. That is no line of a sample, so it
 * serves only to tell nameless functions apart. */
static bool frame_of(struct profile *profile, json_t *call, uint32_t *number, struct error *err)
{
    struct span url = span_of(string_of(json_object_get(call, "url")));
    span_drop_prefix(&url, "file://");
    struct frame frame = {.file = profile_intern(profile, url.bytes, url.length),
                          .kind = url.length ? FRAME_JAVASCRIPT : FRAME_USER};
    json_t *name = json_object_get(call, "functionName");
    if (!intern_function(profile, name, &frame.name, err)) {
        return false;
    }
    if (!*string_of(name) && url.length > 0) {
        char *placed = string_format("<anonymous %.200s:%d>", basename(url.bytes),
                                     id_of(json_object_get(call, "lineNumber")) + 1);
        frame.name = profile_intern_string(profile, placed);
        free(placed);
    }
    *number = profile_frame(profile, frame);
    return true;
}

static bool place_node(struct reader *reader, size_t position, struct error *err)
{
    struct node *node = &reader->nodes[position];
    json_t *call = json_object_get(json_array_get(reader->source, position), "callFrame");
    node->state = PLACED;
    if (node->parent == NO_INDEX &&
        strcmp(string_of(json_object_get(call, "functionName")), "(root)") == 0) {
        return true;
    }
    uint32_t frame = 0;
    if (!frame_of(reader->profile, call, &frame, err)) {
        return false;
    }
    node->stack = profile_stack(
        reader->profile, node->parent == NO_INDEX ? STACK_EMPTY : reader->nodes[node->parent].stack,
        frame);
    return true;
}

/* Nodes may come in any order, so each one's callers are placed first. */
static bool place_nodes(struct reader *reader, struct error *err)
{
    ARRAY(size_t) path = {0};
    bool good = true;
    for (size_t i = 0; good && i < json_array_size(reader->source); i++) {
        size_t at = i;
        for (; at != NO_INDEX && reader->nodes[at].state == UNSEEN; at = reader->nodes[at].parent) {
            reader->nodes[at].state = CLIMBED;
            ARRAY_PUSH(path, at);
        }
        good = at == NO_INDEX || reader->nodes[at].state == PLACED ||
               error_set(err, "node %zu is its own caller", at);
        while (good && path.count > 0) {
            good = place_node(reader, path.items[--path.count], err);
        }
    }
    free(path.items);
    return good;
}

static bool add(struct reader *reader, size_t node, double count, double time_ns, struct error *err)
{
    struct row row = {reader->nodes[node].stack, .cpu = NO_CPU};
    if (row.stack == STACK_EMPTY) {
        row.stack = profile_stack(reader->profile, STACK_EMPTY,
                                  profile_named_frame(reader->profile, "(root)", FRAME_USER));
    }
    return amounts_add(&reader->amounts, (struct amount){row, count, .time_ns = time_ns}, err);
}

/* Without a list of samples, each node has its count. */
static bool read_samples(struct reader *reader, json_t *document, struct error *err)
{
    json_t *samples = json_object_get(document, "samples");
    json_t *deltas = json_object_get(document, "timeDeltas");
    bool good = true;
    double microseconds = 0;
    for (size_t i = 0; good && i < json_array_size(samples); i++) {
        size_t node = find_node(reader, json_array_get(samples, i));
        microseconds += json_number_value(json_array_get(deltas, i));
        double time_ns = i < json_array_size(deltas) ? fmax(microseconds, 0) * 1e3 : NO_TIME;
        good = node == NO_INDEX
                   ? error_set(err, "sample %zu is of a node that the file does not list", i)
                   : add(reader, node, 1, time_ns, err);
    }
    for (size_t i = 0; good && json_array_size(samples) == 0 && i < json_array_size(reader->source);
         i++) {
        good =
            add(reader, i,
                json_number_value(json_object_get(json_array_get(reader->source, i), "hitCount")),
                NO_TIME, err);
    }
    return good;
}

/* Older files nest their nodes, each of which is its own call frame. jansson bounds the depth. */
static void flatten(json_t *nested, json_t *parent, json_t *nodes)
{
    json_t *id = json_object_get(nested, "id");
    json_array_append_new(nodes,
                          json_pack("{sO* sO* sO* sO}", "id", id, "parent", parent, "hitCount",
                                    json_object_get(nested, "hitCount"), "callFrame", nested));
    json_t *children = json_object_get(nested, "children");
    for (size_t i = 0; i < json_array_size(children); i++) {
        flatten(json_array_get(children, i), id, nodes);
    }
}

bool cpuprofile_read(struct reading *reading, json_t *document, struct error *err)
{
    if (!json_object_get(document, "nodes")) {
        json_t *nodes = json_array();
        flatten(json_object_get(document, "head"), NULL, nodes);
        json_object_set_new(document, "nodes", nodes);
    }
    struct reader reader = {reading->profile, json_object_get(document, "nodes"),
                            .amounts.unit = "samples"};
    reader.nodes = memory_new(json_array_size(reader.source), sizeof *reader.nodes);
    bool good = link_nodes(&reader, err) && place_nodes(&reader, err) &&
                read_samples(&reader, document, err) &&
                amounts_finish(&reader.amounts, reading, err);
    reading->profile->quality.kernel = ANSWER_NO;
    profile_note(reading->profile,
                 "V8 samples by the clock, so these shares include waiting, mostly as (idle).");
    pair_set_release(&reader.ids);
    free(reader.nodes);
    free(reader.amounts.list.items);
    return good;
}
