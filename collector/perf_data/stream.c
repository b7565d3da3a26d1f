#include "collector/perf_data/stream.h"

#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    RECORD_TRACING_DATA = 66,
    RECORD_AUXILIARY_TRACE = 71,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
    WINDOW_SIZE = 256 * 1024,
    RECORD_WORDS = (UINT16_MAX + 1) / 8,
};

/* Bytes from `next` to `end` are yet to be taken. */
struct window {
    uint64_t words[WINDOW_SIZE / 8];
    size_t next;
    size_t end;
    uint64_t aligned[RECORD_WORDS];
};

struct record_stream {
    int descriptor;
    struct perf_layout layout;
    uint64_t offset; /* of the first byte not yet in the window */
    uint64_t position;
    struct window stored;

    /* One zstd stream runs through all compressed records, and may split a record anywhere. */
    ZSTD_DStream *inflater;
    ZSTD_inBuffer compressed;
    bool inflating; /* the zstd stream may have more output */
    struct window inflated;
};

struct record_stream *record_stream_new(int descriptor, const struct perf_layout *layout)
{
    struct record_stream *stream = memory_new(1, sizeof *stream);
    stream->descriptor = descriptor;
    stream->layout = *layout;
    stream->offset = layout->start;
    return stream;
}

void record_stream_free(struct record_stream *stream)
{
    if (stream) {
        ZSTD_freeDStream(stream->inflater);
        free(stream);
    }
}

uint64_t record_stream_position(const struct record_stream *stream)
{
    return stream->position;
}

static size_t held(const struct window *window)
{
    return window->end - window->next;
}

/* Sets `record` to NULL if the window holds no whole one. */
static bool take_record(struct window *window, const struct perf_event_header **record,
                        struct error *err)
{
    struct perf_event_header header;
    const uint8_t *bytes = (const uint8_t *)window->words + window->next;
    *record = NULL;
    if (held(window) < sizeof header) {
        return true;
    }
    memcpy(&header, bytes, sizeof header);
    if (header.size < sizeof header) {
        return error_set(err, "a record is damaged: it claims a size of %u", header.size);
    }
    if (header.size <= held(window)) {
        *record = window->next % 8 == 0 ? (const void *)bytes
                                        : memcpy(window->aligned, bytes, header.size);
        window->next += header.size;
    }
    return true;
}

/* Returns where more bytes go. */
static uint8_t *make_room(struct window *window)
{
    uint8_t *bytes = (uint8_t *)window->words;
    memmove(bytes, bytes + window->next, held(window));
    window->end = held(window);
    window->next = 0;
    return bytes + window->end;
}

static bool next_stored(struct record_stream *stream, const struct perf_event_header **record,
                        struct error *err)
{
    struct window *window = &stream->stored;
    stream->position = stream->offset - held(window);
    while (take_record(window, record, err)) {
        uint64_t left = stream->layout.end - stream->offset;
        if (*record || (left == 0 && (held(window) == 0 || stream->layout.unfinished))) {
            return true;
        }
        if (left == 0) {
            error_set(err, "the perf.data is truncated: it ends inside a record");
            return error_remedy(err,
                                "Copy the file again, or record again where the disk has room.");
        }
        uint8_t *room = make_room(window);
        size_t size = left < WINDOW_SIZE - window->end ? left : WINDOW_SIZE - window->end;
        if (!perf_layout_read_at(stream->descriptor, stream->offset, room, size, err)) {
            return false;
        }
        stream->offset += size;
        window->end += size;
    }
    return false;
}

static bool next_inflated(struct record_stream *stream, const struct perf_event_header **record,
                          struct error *err)
{
    struct window *window = &stream->inflated;
    while (take_record(window, record, err)) {
        if (*record || !stream->inflating) {
            return true;
        }
        ZSTD_outBuffer room = {.dst = make_room(window)};
        room.size = WINDOW_SIZE - window->end;
        size_t result = ZSTD_decompressStream(stream->inflater, &room, &stream->compressed);
        if (ZSTD_isError(result)) {
            return error_set(err, "a compressed record is damaged: %s", ZSTD_getErrorName(result));
        }
        window->end += room.pos;
        stream->inflating =
            room.pos == room.size || stream->compressed.pos < stream->compressed.size;
    }
    return false;
}

/* The number that the record's body begins with. */
static uint64_t leading_number(const struct perf_event_header *record, size_t size)
{
    uint64_t number = 0;
    if (record->size >= sizeof *record + size) {
        memcpy(&number, record + 1, size);
    }
    return number;
}

static bool begin_inflating(struct record_stream *stream, const struct perf_event_header *record,
                            struct error *err)
{
    stream->compressed = (ZSTD_inBuffer){.src = record + 1, .size = record->size - sizeof *record};
    if (record->type == RECORD_COMPRESSED_PADDED) {
        uint64_t size = leading_number(record, 8);
        if (stream->compressed.size < 8 || size > stream->compressed.size - 8) {
            return error_set(err, "a compressed record is damaged: it is shorter than it claims");
        }
        stream->compressed = (ZSTD_inBuffer){.src = record + 2, .size = size};
    }
    if (!stream->inflater && !(stream->inflater = ZSTD_createDStream())) {
        out_of_memory();
    }
    stream->inflating = true;
    return true;
}

/* Two kinds of record are followed by data that their size does not count. */
static bool skip_attachment(struct record_stream *stream, const struct perf_event_header *record,
                            struct error *err)
{
    uint64_t size = leading_number(record, record->type == RECORD_TRACING_DATA ? 4 : 8);
    uint64_t offset = stream->offset - held(&stream->stored);
    if (size > stream->layout.end - offset) {
        return error_set(err, "the perf.data is truncated: it ends inside trace data");
    }
    stream->offset = offset + size;
    stream->stored.next = stream->stored.end;
    return true;
}

bool record_stream_next(struct record_stream *stream, const struct perf_event_header **record,
                        struct error *err)
{
    for (bool good = true; good;) {
        if (!next_inflated(stream, record, err)) {
            return false;
        }
        if (*record) {
            return true;
        }
        if (!next_stored(stream, record, err)) {
            return false;
        }
        if (!*record) {
            return held(&stream->inflated) == 0 || stream->layout.unfinished ||
                   error_set(err, "the perf.data is truncated: it ends inside a compressed record");
        }
        uint32_t type = (*record)->type;
        bool compressed = type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_PADDED;
        if (!compressed && type != RECORD_TRACING_DATA && type != RECORD_AUXILIARY_TRACE) {
            return true;
        }
        good = compressed ? begin_inflating(stream, *record, err)
                          : skip_attachment(stream, *record, err);
    }
    return false;
}
