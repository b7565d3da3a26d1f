/* Buffered input. A stream takes its bytes from a descriptor, or decodes those of another. */
#pragma once

#include "model/base/error.h"
#include "model/base/span.h"

#include <sys/types.h>

struct stream;

struct stream_source {
    /* Puts up to `room` bytes at `bytes`; there is room for 4,096 or more. Returns how many, 0 at
     * the end, or -1 after setting the error. */
    ssize_t (*produce)(struct stream *stream, char *bytes, size_t room, struct error *err);
    void (*release)(void *state); /* may be NULL */
};

struct stream {
    const struct stream_source *source;
    void *state;          /* the source's own */
    struct stream *below; /* NULL for a descriptor's stream */
    int descriptor;

    char *buffer;
    size_t capacity;
    size_t start; /* of the bytes not yet taken */
    size_t end;
    uint64_t produced;
    uint64_t line; /* the number of the last line taken */
    char line_end;
    bool unterminated; /* the last line taken had no line ending */
    bool ended;
    bool failed; /* it ended early, and `failure` says why */
    struct error failure;
};

/* The descriptor stays the caller's. */
struct stream *stream_from_descriptor(int descriptor);
/* The bytes must outlive the stream. */
struct stream *stream_from_bytes(struct span bytes);
/* Takes over `below` and `state`. */
struct stream *stream_new(const struct stream_source *source, void *state, struct stream *below);
/* Frees the streams below it too. Accepts NULL. */
void stream_free(struct stream *stream);

/* The bytes not yet taken: at least `wanted`, unless the stream ends first. They stay valid until
 * the next call that reads. */
struct span stream_peek(struct stream *stream, size_t wanted);
/* Takes bytes that stream_peek has shown. */
void stream_skip(struct stream *stream, size_t length);
/* Takes the next line, without its line ending or a byte order mark. False at the end. */
bool stream_line(struct stream *stream, struct span *line);
/* False, with the error set, if the stream ended early. */
bool stream_check(const struct stream *stream, struct error *err);
