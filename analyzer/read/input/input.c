/* Gets a file of `perf record` to the reader that the caller lent, as a seekable descriptor. */
#include "analyzer/read/input/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool perf_data_recognise(struct span head)
{
    /* The second is from a machine of the other byte order, the third from before Linux 3.4. */
    return span_starts(head, "PERFILE2") || span_starts(head, "2ELIFREP") ||
           span_starts(head, "PERFFILE");
}

static bool rewind_file(const struct stream *stream)
{
    struct stat status;
    return stream->descriptor >= 0 && fstat(stream->descriptor, &status) == 0 &&
           S_ISREG(status.st_mode) &&
           lseek(stream->descriptor, 0, SEEK_CUR) == (off_t)stream->produced &&
           lseek(stream->descriptor, 0, SEEK_SET) == 0;
}

static bool copy_stream(struct stream *stream, int descriptor)
{
    for (struct span bytes; (bytes = stream_peek(stream, 1)).length > 0;) {
        ssize_t written = write(descriptor, bytes.bytes, bytes.length);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        stream_skip(stream, written > 0 ? (size_t)written : 0);
    }
    return lseek(descriptor, 0, SEEK_SET) == 0;
}

/* Recordings run to gigabytes, so the copy goes to a file, which has no name while we read it. */
static int make_copy(struct stream *stream, struct error *err)
{
    const char *directory = getenv("TMPDIR");
    directory = directory && *directory ? directory : P_tmpdir;
    char *path = string_format("%s/flamerig-XXXXXX", directory);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0 || unlink(path) < 0 || !copy_stream(stream, descriptor)) {
        error_from_errno(err, "cannot copy the recording to %s", directory);
        error_remedy(err, "Give it as a plain file, or set TMPDIR to a place with room.");
        if (descriptor >= 0) {
            close(descriptor);
        }
        descriptor = -1;
    }
    free(path);
    return descriptor;
}

static bool hand_over(struct reading *reading, int descriptor, struct error *err)
{
    const struct read_options *options = reading->options;
    profile_free(reading->profile);
    reading->profile = options->read_perf_data(descriptor, options->event, err);
    reading->chose_event = true;
    return reading->profile != NULL;
}

bool perf_data_hand_over(struct reading *reading, struct error *err)
{
    if (!reading->options->read_perf_data) {
        error_set(err, "a perf.data file cannot be read here");
        return error_remedy(err, "Convert it first: perf script -i FILE > FILE.txt");
    }
    if (rewind_file(reading->stream)) {
        return hand_over(reading, reading->stream->descriptor, err);
    }
    int copy = make_copy(reading->stream, err);
    if (copy < 0) {
        return false;
    }
    bool done = stream_check(reading->stream, err) && hand_over(reading, copy, err);
    close(copy);
    return done;
}
