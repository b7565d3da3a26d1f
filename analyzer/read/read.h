/* Reads a profile in any format that we know, recognised by its content. */
#pragma once

#include "model/base/span.h"
#include "model/profile.h"

struct read_options {
    const char *event; /* which of several events counts; NULL for the first */

    bool stacks_only; /* threads, CPUs and times may be left out, which saves memory */

    /* perf.data needs the collector's unwinder, which the analyzer may not include, so the caller
     * lends it. The descriptor is seekable and at the start of the uncompressed file. */
    struct profile *(*read_perf_data)(int descriptor, const char *event, struct error *err);

    /* Where to put the first column of differential folded stacks; the result is then the second.
     * It is left alone for other inputs. If this is NULL, such an input is refused. */
    struct profile **before;
};

/* "-" is standard input. An error names the file, the place and the cause. What was passed over
 * is in the profile's notes. A profile without samples is an error. */
struct profile *read_profile(const char *path, const struct read_options *options,
                             struct error *err);
/* The same for a file's content; the error lacks only a file's name. */
struct profile *read_profile_bytes(struct span bytes, const struct read_options *options,
                                   struct error *err);
