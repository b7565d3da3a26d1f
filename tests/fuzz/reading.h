/* What the targets of the readers share. Any bytes get either an error with a cause, or a profile
 * that is the same after it has been stored and read again. */
#pragma once

#include "analyzer/read/read.h"
#include "analyzer/write/folded.h"
#include "analyzer/write/pprof.h"

#include <assert.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The caller frees the bytes. */
static inline struct span folded_by_weight(const struct profile *profile)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    assert(stream);
    folded_write(profile, FOLDED_WEIGHT, stream);
    fclose(stream);
    return (struct span){bytes, length};
}

static inline void check_that_it_can_be_stored(const struct profile *profile)
{
    struct text stored = {0};
    pprof_write(profile, &stored);
    struct error err;
    struct profile *again = read_profile_bytes((struct span){stored.bytes, stored.length},
                                               &(struct read_options){0}, &err);
    assert(again && profile_total(again).samples == profile_total(profile).samples &&
           profile_total(again).weight == profile_total(profile).weight);
    struct span before = folded_by_weight(profile);
    struct span after = folded_by_weight(again);
    assert(span_equal(before, after));
    free((char *)before.bytes);
    free((char *)after.bytes);
    profile_free(again);
    text_release(&stored);
}

/* Goes past the recognition of formats, so that every input reaches this reader. */
static inline int fuzz_reader(bool (*read)(struct reading *reading, struct error *err),
                              const uint8_t *data, size_t size)
{
    struct profile *before = NULL;
    struct reading reading = {
        .stream = stream_from_bytes((struct span){(const char *)data, size}),
        .options = &(struct read_options){.before = &before},
        .profile = profile_new(),
    };
    struct error err = {0};
    if (!read(&reading, &err)) {
        assert(*err.cause);
    } else if (profile_total(reading.profile).samples > 0) {
        check_that_it_can_be_stored(reading.profile);
    }
    stream_free(reading.stream);
    profile_free(reading.profile);
    profile_free(reading.before);
    return 0;
}
