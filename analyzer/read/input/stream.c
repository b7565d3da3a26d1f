#include "analyzer/read/input/stream.h"

#include "analyzer/read/input/limits.h"
#include "model/base/memory.h"
#include "model/base/text.h"
#include "model/base/unicode.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 128 * 1024,
    LEAST_ROOM = 4096,
};

static ssize_t produce_from_descriptor(struct stream *stream, char *bytes, size_t room,
                                       struct error *err)
{
    for (;;) {
        ssize_t length = read(stream->descriptor, bytes, room);
        if (length >= 0) {
            return length;
        }
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = stream->descriptor, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            error_from_errno(err, "cannot read it");
            return -1;
        }
    }
}

static ssize_t produce_from_bytes(struct stream *stream, char *bytes, size_t room,
                                  struct error *err)
{
    (void)err;
    struct span *rest = stream->state;
    size_t length = rest->length < room ? rest->length : room;
    memcpy(bytes, rest->bytes, length);
    *rest = span_after(*rest, length);
    return (ssize_t)length;
}

struct stream *stream_new(const struct stream_source *source, void *state, struct stream *below)
{
    struct stream *stream = memory_new(1, sizeof *stream);
    *stream = (struct stream){
        .source = source,
        .state = state,
        .below = below,
        .descriptor = -1,
        .buffer = memory_resize(NULL, FIRST_CAPACITY, 1),
        .capacity = FIRST_CAPACITY,
        .line_end = '\n',
    };
    return stream;
}

struct stream *stream_from_descriptor(int descriptor)
{
    static const struct stream_source source = {produce_from_descriptor, NULL};
    struct stream *stream = stream_new(&source, NULL, NULL);
    stream->descriptor = descriptor;
    return stream;
}

struct stream *stream_from_bytes(struct span bytes)
{
    static const struct stream_source source = {produce_from_bytes, free};
    struct span *rest = memory_new(1, sizeof *rest);
    *rest = bytes;
    return stream_new(&source, rest, NULL);
}

void stream_free(struct stream *stream)
{
    while (stream) {
        struct stream *below = stream->below;
        if (stream->source->release) {
            stream->source->release(stream->state);
        }
        free(stream->buffer);
        free(stream);
        stream = below;
    }
}

static void fill(struct stream *stream)
{
    if (stream->start > 0) {
        memmove(stream->buffer, stream->buffer + stream->start, stream->end - stream->start);
        stream->end -= stream->start;
        stream->start = 0;
    }
    if (stream->capacity - stream->end < LEAST_ROOM) {
        stream->buffer = array_grow(stream->buffer, &stream->capacity, 0, 1);
    }
    size_t room = stream->capacity - stream->end;
    ssize_t length =
        stream->source->produce(stream, stream->buffer + stream->end,
                                room < FIRST_CAPACITY ? room : FIRST_CAPACITY, &stream->failure);
    if (length > 0) {
        stream->end += (size_t)length;
        stream->produced += (size_t)length;
    } else {
        stream->ended = true;
        stream->failed = length < 0;
    }
}

struct span stream_peek(struct stream *stream, size_t wanted)
{
    while (stream->end - stream->start < wanted && !stream->ended) {
        fill(stream);
    }
    return (struct span){stream->buffer + stream->start, stream->end - stream->start};
}

void stream_skip(struct stream *stream, size_t length)
{
    stream->start += length;
}

static bool refuse_long_line(struct stream *stream)
{
    error_set(&stream->failure, "line %s is longer than the limit of %d MiB",
              grouped(stream->line + 1).digits, LIMIT_LINE / MEBIBYTE);
    error_remedy(&stream->failure, "Check that it is a profile, and that it has its line breaks.");
    stream->ended = stream->failed = true;
    stream->start = stream->end;
    return false;
}

bool stream_line(struct stream *stream, struct span *line)
{
    struct span ready = {stream->buffer + stream->start, stream->end - stream->start};
    const char *end = memchr(ready.bytes, stream->line_end, ready.length);
    while (!end && !stream->ended && ready.length <= LIMIT_LINE) {
        size_t searched = ready.length;
        ready = stream_peek(stream, searched + 1);
        end = memchr(ready.bytes + searched, stream->line_end, ready.length - searched);
    }
    *line = end ? span_between(ready.bytes, end) : ready;
    if (line->length > LIMIT_LINE) {
        return refuse_long_line(stream);
    }
    if (!end && (ready.length == 0 || stream->failed)) {
        return false;
    }
    stream->start += line->length + (end ? 1 : 0);
    stream->line++;
    stream->unterminated = !end;
    while (span_drop_suffix(line, "\r")) {
    }
    /* Not only on the first line, since files get joined with cat. */
    span_drop_prefix(line, UTF8_BYTE_ORDER_MARK);
    return true;
}

bool stream_check(const struct stream *stream, struct error *err)
{
    /* The lowest failure is the cause of those above it. */
    bool is_whole = true;
    for (; stream; stream = stream->below) {
        if (stream->failed) {
            *err = stream->failure;
            is_whole = false;
        }
    }
    return is_whole;
}
