#include "analyzer/read/input/wide_text.h"

#include "model/base/unicode.h"

static ssize_t produce(struct stream *stream, char *bytes, size_t room, struct error *err)
{
    const struct wide_encoding *encoding = stream->state;
    struct span unread = stream_peek(stream->below, UNICODE_LONGEST);
    if (unread.length > 0 && unread.length < encoding->unit_size) {
        error_set(err, "the text is truncated: it ends within a UTF-%zu character",
                  encoding->unit_size * 8);
        error_remedy(err, "Copy the file again.");
        return -1;
    }
    struct span rest = unread;
    size_t written = wide_to_utf8(encoding, &rest, stream->below->ended, bytes, room);
    stream_skip(stream->below, unread.length - rest.length);
    return (ssize_t)written;
}

struct stream *wide_text_stream(struct stream *below)
{
    static const struct stream_source source = {produce, NULL};
    const struct wide_encoding *encoding = wide_encoding_of(stream_peek(below, UNICODE_HEAD_SIZE));
    return encoding ? stream_new(&source, (void *)encoding, below) : below;
}
