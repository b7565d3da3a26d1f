#include "analyzer/read/read.h"

#include "analyzer/read/input/gzip.h"
#include "analyzer/read/input/limits.h"
#include "analyzer/read/input/reading.h"
#include "analyzer/read/input/wide_text.h"
#include "analyzer/read/line_formats.h"
#include "model/base/text.h"
#include "model/event_name.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_SIZE = 4096
};

static bool unwrap_gzip(struct reading *reading, struct error *err)
{
    for (int layers = 0; gzip_recognise(stream_peek(reading->stream, 2)); layers++) {
        if (layers == LIMIT_GZIP_LAYERS) {
            error_set(err, "it is gzipped more often than the limit of %d times", layers);
            return error_remedy(err, "If you trust it, inflate it yourself with zcat.");
        }
        reading->stream = gzip_stream(reading->stream);
    }
    return true;
}

static bool read_content(struct reading *reading, struct error *err)
{
    if (!unwrap_gzip(reading, err)) {
        return false;
    }
    struct span head = stream_peek(reading->stream, HEAD_SIZE);
    if (head.length == 0) {
        error_set(err, "it is empty, so there are no samples");
        return error_remedy(err, "Check that the command that should have written it worked.");
    }
    if (perf_data_recognise(head)) {
        return perf_data_hand_over(reading, err);
    }
    if (folded_starts(head)) {
        return text_format_read(reading, err);
    }
    if (pprof_recognise(head)) {
        return pprof_read(reading, err);
    }
    reading->stream = wide_text_stream(reading->stream);
    if (svg_recognise(stream_peek(reading->stream, HEAD_SIZE))) {
        return svg_read(reading, err);
    }
    return text_format_read(reading, err);
}

/* For the formats whose reader keeps every event that they hold. */
static bool choose_event(struct profile *profile, const char *wanted, struct error *err)
{
    if (!*profile_event(profile)->name) {
        profile_note(profile, "The input does not name its event, so --event %s chose nothing.",
                     wanted);
        return true;
    }
    for (size_t i = 0; i < profile->event_count; i++) {
        if (event_name_matches(wanted, span_of(profile->events[i].name)) &&
            profile->rows.columns[i].total.samples > 0) {
            profile_count_event(profile, i);
            return true;
        }
    }
    struct text names = {0};
    for (size_t i = 0; i < profile->event_count; i++) {
        text_add_format(&names, "%s%s", i > 0 ? ", " : "", profile->events[i].name);
    }
    error_set(err, "it has no samples of the event \"%s\"", wanted);
    error_remedy(err, "Its %s %s.", profile->event_count > 1 ? "events are" : "only event is",
                 names.bytes);
    text_release(&names);
    return false;
}

static bool check_result(const struct reading *reading, struct error *err)
{
    if (profile_total(reading->profile).samples == 0 &&
        (!reading->before || profile_total(reading->before).samples == 0)) {
        error_set(err, "it holds no samples");
        return error_remedy(err, "Record again while the target is busy.");
    }
    const char *wanted = reading->options->event;
    return !wanted || reading->chose_event || choose_event(reading->profile, wanted, err);
}

/* Takes over the stream. */
static struct profile *read_stream(struct stream *stream, const struct read_options *options,
                                   struct error *err)
{
    struct reading reading = {.stream = stream, .options = options, .profile = profile_new()};
    bool done = read_content(&reading, err);
    done = stream_check(reading.stream, err) && done && check_result(&reading, err);
    stream_free(reading.stream);
    if (!done) {
        profile_free(reading.profile);
        profile_free(reading.before);
        return NULL;
    }
    if (reading.before) {
        *options->before = reading.before;
    }
    return reading.profile;
}

struct profile *read_profile_bytes(struct span bytes, const struct read_options *options,
                                   struct error *err)
{
    return read_stream(stream_from_bytes(bytes), options, err);
}

static int open_input(const char *path, struct error *err)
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

struct profile *read_profile(const char *path, const struct read_options *options,
                             struct error *err)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    int descriptor = is_standard_input ? STDIN_FILENO : open_input(path, err);
    if (descriptor < 0) {
        return NULL;
    }
    struct profile *profile = read_stream(stream_from_descriptor(descriptor), options, err);
    if (!profile) {
        error_prefix(err, "%s", is_standard_input ? "standard input" : path);
    }
    if (!is_standard_input) {
        close(descriptor);
    }
    return profile;
}
