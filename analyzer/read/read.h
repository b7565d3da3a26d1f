/* Reads a profile in any format that we know, recognised by its content. */
#pragma once

#include "model/profile.h"

struct read_options {
    const char *event; /* which of several events counts; NULL for the first */

    /* perf.data needs the collector's unwinder, which the analyzer may not include, so the caller
     * lends it. The descriptor is seekable and at the start of the uncompressed file. */
    struct profile *(*read_perf_data)(int descriptor, const char *event, struct error *err);
};

/* "-" is standard input. An error names the file, the place and the cause. What was passed over
 * is in the profile's notes. */
struct profile *read_profile(const char *path, const struct read_options *options,
                             struct error *err);
