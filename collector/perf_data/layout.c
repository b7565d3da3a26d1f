#include "collector/perf_data/layout.h"

#include "model/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PIPE_HEADER_SIZE = 16,
    FEATURE_COUNT = 256,
    SECTION_LIMIT = 1 << 28, /* for one that we read whole */
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

struct file_header {
    char magic[8];
    uint64_t size;
    uint64_t event_size;
    struct extent events;
    struct extent records;
    struct extent unused;
    uint64_t features[FEATURE_COUNT / 64];
};

struct file {
    int descriptor;
    uint64_t size;
    struct file_header start;
};

bool perf_layout_read_at(int descriptor, uint64_t offset, void *bytes, size_t size,
                         struct error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) {
            return error_from_errno(err, "cannot read byte %s", grouped(offset + done).digits);
        }
        if (count == 0) {
            return error_set(err, "the perf.data is truncated at byte %s",
                             grouped(offset + done).digits);
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool check_extent(const struct file *file, struct extent extent, const char *what,
                         struct error *err)
{
    if (extent.offset <= file->size && extent.size <= file->size - extent.offset) {
        return true;
    }
    error_set(err, "the perf.data is truncated at byte %s: its %s should end at byte %s",
              grouped(file->size).digits, what, grouped(extent.offset + extent.size).digits);
    return error_remedy(err, "Copy the file again, or record again where the disk has room.");
}

/* Free the result. */
static uint8_t *read_extent(const struct file *file, struct extent extent, const char *what,
                            struct error *err)
{
    if (extent.size > 0 && !check_extent(file, extent, what, err)) {
        return NULL;
    }
    if (extent.size > SECTION_LIMIT) {
        error_set(err, "the %s at byte %s is damaged: it claims %s bytes", what,
                  grouped(extent.offset).digits, grouped(extent.size).digits);
        return NULL;
    }
    uint8_t *bytes = memory_new(extent.size + 1, 1);
    if (!perf_layout_read_at(file->descriptor, extent.offset, bytes, extent.size, err)) {
        free(bytes);
        return NULL;
    }
    return bytes;
}

static bool read_event(const struct file *file, struct bytes entry, struct perf_header *header,
                       struct error *err)
{
    struct extent extent;
    entry.size -= sizeof extent;
    memcpy(&extent, entry.start + entry.size, sizeof extent);
    uint8_t *ids = read_extent(file, extent, "list of event ids", err);
    bool added = ids && perf_header_add_event(header, entry, (struct bytes){ids, extent.size}, err);
    free(ids);
    return added;
}

static bool read_events(const struct file *file, struct perf_header *header, struct error *err)
{
    uint64_t size = file->start.event_size;
    struct extent extent = file->start.events;
    if (size <= sizeof(struct extent) || extent.size < size) {
        return error_set(err,
                         "the header of the perf.data is damaged: at byte 16, it lists no event");
    }
    uint8_t *entries = read_extent(file, extent, "list of events", err);
    bool good = entries;
    for (uint64_t i = 0; good && i < extent.size / size; i++) {
        good = read_event(file, (struct bytes){entries + i * size, size}, header, err);
    }
    free(entries);
    return good;
}

static bool has_feature(const struct file *file, unsigned feature)
{
    return file->start.features[feature / 64] >> feature % 64 & 1;
}

static bool read_features(const struct file *file, struct perf_header *header, struct error *err)
{
    struct extent entry = {file->start.records.offset + file->start.records.size, sizeof entry};
    for (unsigned feature = 0; feature <= FEATURE_EVENT_NAMES; feature++) {
        if (!has_feature(file, feature)) {
            continue;
        }
        struct extent extent;
        if (!check_extent(file, entry, "header", err) ||
            !perf_layout_read_at(file->descriptor, entry.offset, &extent, sizeof extent, err)) {
            return false;
        }
        entry.offset += sizeof extent;
        uint8_t *contents = read_extent(file, extent, "header", err);
        bool added = contents && perf_header_add_feature(
                                     header, feature, (struct bytes){contents, extent.size}, err);
        free(contents);
        if (!added) {
            return contents ? error_prefix(err, "byte %s", grouped(extent.offset).digits) : false;
        }
    }
    return true;
}

static bool refuse(struct error *err, const char *cause, const char *input)
{
    error_set(err, "%s", cause);
    return error_remedy(err, "Convert it where it was recorded: perf script -i %s > perf.txt",
                        input);
}

bool perf_layout_read(int descriptor, struct perf_layout *layout, struct perf_header *header,
                      struct error *err)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size < 0) {
        return error_from_errno(err, "cannot seek in the perf.data");
    }
    struct file file = {.descriptor = descriptor, .size = (uint64_t)size};
    if (!check_extent(&file, (struct extent){0, PIPE_HEADER_SIZE}, "header", err) ||
        !perf_layout_read_at(descriptor, 0, &file.start, PIPE_HEADER_SIZE, err)) {
        return false;
    }
    if (memcmp(file.start.magic, "PERFILE2", sizeof file.start.magic) != 0) {
        return refuse(err,
                      "the perf.data is from a big-endian machine, or from a perf older than 3.4",
                      "perf.data");
    }
    if (file.start.size == PIPE_HEADER_SIZE) {
        *layout = (struct perf_layout){.start = PIPE_HEADER_SIZE, .end = file.size};
        return true;
    }
    if (!check_extent(&file, (struct extent){0, sizeof file.start}, "header", err) ||
        !perf_layout_read_at(descriptor, 0, &file.start, sizeof file.start, err)) {
        return false;
    }
    if (has_feature(&file, FEATURE_DIRECTORY)) {
        return refuse(err, "this is one file of a directory that `perf record --threads` wrote",
                      "DIRECTORY");
    }
    struct extent records = file.start.records;
    *layout =
        (struct perf_layout){records.offset, records.offset + records.size, records.size == 0};
    if (!read_events(&file, header, err) || !check_extent(&file, records, "records", err)) {
        return false;
    }
    if (layout->unfinished) {
        layout->end = file.size;
        return true;
    }
    return read_features(&file, header, err);
}
