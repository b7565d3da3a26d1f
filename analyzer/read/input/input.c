#include "analyzer/read/input/input.h"

#include "analyzer/read/input/gzip.h"
#include "analyzer/read/input/limits.h"
#include "model/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 4096
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *input_name(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

static int open_file(const char *path, struct error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(descriptor);
        descriptor = -1;
        errno = EISDIR;
    }
    if (descriptor < 0) {
        error_from_errno(err, "cannot read %s", path);
        error_remedy(err, errno == EACCES ? "Read it as its owner, or with sudo."
                                          : "Give the name of a file that holds a profile.");
    }
    return descriptor;
}

/* Closes the input if it fails. */
static bool unwrap_gzip(struct input *input, struct error *err)
{
    for (int layers = 0; gzip_recognise(stream_peek(input->stream, 2)); layers++) {
        if (layers == LIMIT_GZIP_LAYERS) {
            if (stream_check(input->stream, err)) {
                error_set(err, "it is gzipped more often than the limit of %d times", layers);
                error_remedy(err, "If you trust it, inflate it yourself with zcat.");
            }
            input_close(input);
            return false;
        }
        input->stream = gzip_stream(input->stream);
    }
    return true;
}

bool input_open(struct input *input, const char *path, struct error *err)
{
    int descriptor = is_standard_input(path) ? STDIN_FILENO : open_file(path, err);
    if (descriptor < 0) {
        return false;
    }
    *input = (struct input){
        .stream = stream_from_descriptor(descriptor),
        .descriptor = is_standard_input(path) ? -1 : descriptor,
        .copy = -1,
    };
    return unwrap_gzip(input, err) || error_prefix(err, "%s", input_name(path));
}

bool input_open_bytes(struct input *input, struct span bytes, struct error *err)
{
    *input = (struct input){.stream = stream_from_bytes(bytes), .descriptor = -1, .copy = -1};
    return unwrap_gzip(input, err);
}

void input_close(struct input *input)
{
    stream_free(input->stream);
    if (input->descriptor >= 0) {
        close(input->descriptor);
    }
    if (input->copy >= 0) {
        close(input->copy);
    }
}

struct span input_head(struct input *input)
{
    return stream_peek(input->stream, HEAD_SIZE);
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

int input_as_file(struct input *input, struct error *err)
{
    int descriptor = input->stream->descriptor;
    if (!rewind_file(input->stream)) {
        descriptor = input->copy = make_copy(input->stream, err);
    }
    return stream_check(input->stream, err) ? descriptor : -1;
}
