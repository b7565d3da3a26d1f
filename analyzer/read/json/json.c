#include "analyzer/read/json/json.h"

#include "analyzer/read/input/inference.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/input/lookalikes.h"
#include "analyzer/read/json/cpuprofile.h"
#include "analyzer/read/json/firefox.h"
#include "analyzer/read/json/speedscope.h"
#include "model/base/unicode.h"

/* A document is of the first format whose keys it has. One that we do not read has a remedy. */
static const struct json_format {
    const char *keys[2];
    const char *name;
    bool (*read)(struct reading *reading, json_t *document, struct error *err);
    const char *remedy;
} FORMATS[] = {
    {{"profiles", "shared"}, "speedscope's format", .read = speedscope_read},
    {{"nodes", "startTime"}, "a .cpuprofile", .read = cpuprofile_read},
    {{"head", "startTime"}, "a .cpuprofile", .read = cpuprofile_read},
    {{"meta", "threads"}, "the Firefox Profiler's format", .read = firefox_read},
    {{"traceEvents"}, "a trace in Chrome's format", .remedy = SPEEDSCOPE_REMEDY},
    {{"resourceProfiles"}, "an OTLP profile", .remedy = OTLP_REMEDY},
    {{"head"}, "a V8 heap profile", .remedy = SPEEDSCOPE_REMEDY},
    {{"profile", "duration"},
     "a recording by Firefox's old developer tools",
     .remedy = SPEEDSCOPE_REMEDY},
};

static bool is_json_space(char byte)
{
    return is_blank(byte) || byte == '\n' || byte == '\r';
}

static bool takes(struct span *text, const char *mark)
{
    span_take(text, is_json_space);
    return span_drop_prefix(text, mark);
}

bool json_profile_recognise(struct span head)
{
    span_drop_prefix(&head, UTF8_BYTE_ORDER_MARK);
    takes(&head, "[");
    return takes(&head, "{") && takes(&head, "\"");
}

static json_t *parse(struct stream *stream, struct error *err)
{
    struct span text = stream_peek(stream, (size_t)LIMIT_JSON + 1);
    if (text.length > LIMIT_JSON) {
        error_set(err, "the JSON is over the limit of %d MiB", LIMIT_JSON / MEBIBYTE);
        error_remedy(err, "Record for less time, or at a lower rate.");
        return NULL;
    }
    span_drop_prefix(&text, UTF8_BYTE_ORDER_MARK);
    json_error_t fault;
    json_t *document =
        json_loadb(text.bytes, text.length, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    if (!document) {
        bool is_cut = json_error_code(&fault) == json_error_premature_end_of_input;
        error_set(err, "line %d, column %d: the JSON is %s (%s)", fault.line, fault.column,
                  is_cut ? "truncated" : "damaged", fault.text);
        error_remedy(err, "Save or copy it again.");
    }
    return document;
}

static const struct json_format *find_format(json_t *document)
{
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const char *const *keys = FORMATS[i].keys;
        /* A trace may also be a bare array of its events. */
        bool is_bare_trace = strcmp(keys[0], "traceEvents") == 0 &&
                             json_object_get(json_array_get(document, 0), "ph");
        if (is_bare_trace || (json_object_get(document, keys[0]) &&
                              (!keys[1] || json_object_get(document, keys[1])))) {
            return &FORMATS[i];
        }
    }
    return NULL;
}

static bool read_document(struct reading *reading, json_t *document, struct error *err)
{
    const struct json_format *format = find_format(document);
    if (!format) {
        error_set(err, "it is JSON, but not of a format that we read");
        return error_remedy(err,
                            "Give speedscope's JSON, a .cpuprofile or the Firefox Profiler's JSON. "
                            "Or have the profiler write folded (collapsed) stacks or pprof.");
    }
    if (!format->read) {
        error_set(err, "it is JSON of %s, which is not a format that we read", format->name);
        return error_remedy(err, "%s", format->remedy);
    }
    if (!format->read(reading, document, err)) {
        if (!err->remedy[0]) {
            error_remedy(err, "Save it again with the tool that made it.");
        }
        return error_prefix(err, "as %s", format->name);
    }
    infer_quality(reading->profile);
    return true;
}

bool json_profile_read(struct reading *reading, struct error *err)
{
    json_t *document = parse(reading->stream, err);
    bool good = document && read_document(reading, document, err);
    json_decref(document);
    return good;
}
