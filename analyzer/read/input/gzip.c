#include "analyzer/read/input/gzip.h"

#include "analyzer/read/input/limits.h"
#include "model/base/memory.h"
#include "model/base/text.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    MOST_AT_ONCE = MEBIBYTE,
};

struct inflater {
    z_stream zlib;
    bool between_members; /* `cat a.gz b.gz` makes a valid file of several */
};

bool gzip_recognise(struct span head)
{
    return span_starts(head, "\x1f\x8b");
}

static uint64_t bytes_taken(const struct stream *stream)
{
    return stream->produced - (stream->end - stream->start);
}

static ssize_t refuse(const struct stream *stream, const char *cause, struct error *err)
{
    error_set(err, "byte %s: the gzip data is %s", grouped(bytes_taken(stream->below)).digits,
              cause);
    error_remedy(err, "Copy the file again, or save what is whole with: zcat FILE > PART");
    return -1;
}

static bool check_inflation(const struct stream *stream, struct error *err)
{
    const struct stream *file = stream;
    while (file->below) {
        file = file->below;
    }
    if (stream->produced <= LIMIT_INFLATED_FREELY ||
        stream->produced / LIMIT_INFLATION <= file->produced) {
        return true;
    }
    error_set(err, "it inflates past the limit: over %d MiB, and over %d times its size",
              LIMIT_INFLATED_FREELY / MEBIBYTE, LIMIT_INFLATION);
    return error_remedy(err, "If you trust it, inflate it yourself: zcat FILE | profile ...");
}

static bool is_padding(char byte)
{
    return byte == '\0' || byte == '\n' || byte == '\r';
}

/* False at the end of the input. */
static bool skip_padding(struct stream *below)
{
    for (;;) {
        struct span input = stream_peek(below, 1);
        size_t length = span_take(&input, is_padding).length;
        stream_skip(below, length);
        if (length == 0) {
            return input.length > 0;
        }
    }
}

static ssize_t produce(struct stream *stream, char *bytes, size_t room, struct error *err)
{
    struct inflater *inflater = stream->state;
    z_stream *zlib = &inflater->zlib;
    if (!check_inflation(stream, err)) {
        return -1;
    }
    zlib->next_out = (Bytef *)bytes;
    zlib->avail_out = (uInt)room;
    while (zlib->avail_out == room) {
        if (inflater->between_members) {
            if (!skip_padding(stream->below)) {
                return 0;
            }
            inflateReset(zlib);
        }
        struct span input = stream_peek(stream->below, 1);
        zlib->next_in = (const Bytef *)input.bytes;
        zlib->avail_in = (uInt)(input.length < MOST_AT_ONCE ? input.length : MOST_AT_ONCE);
        int status = inflate(zlib, Z_NO_FLUSH);
        stream_skip(stream->below, (size_t)((const char *)zlib->next_in - input.bytes));
        inflater->between_members = status == Z_STREAM_END;
        if (status == Z_MEM_ERROR) {
            out_of_memory();
        }
        if (status != Z_OK && status != Z_STREAM_END) {
            return refuse(stream, status == Z_BUF_ERROR ? "truncated" : "damaged", err);
        }
    }
    return (ssize_t)(room - zlib->avail_out);
}

static void release(void *state)
{
    struct inflater *inflater = state;
    inflateEnd(&inflater->zlib);
    free(inflater);
}

struct stream *gzip_stream(struct stream *below)
{
    static const struct stream_source source = {produce, release};
    struct inflater *inflater = memory_new(1, sizeof *inflater);
    if (inflateInit2(&inflater->zlib, GZIP_WINDOW_BITS) != Z_OK) {
        out_of_memory();
    }
    return stream_new(&source, inflater, below);
}
