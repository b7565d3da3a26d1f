/* Reads the TimeLog message of our stored form into the profile's log. */
#pragma once

#include "analyzer/read/pprof/wire.h"
#include "model/profile.h"

/* What the log's entries refer to, which the reader of the rest of the file finds. */
struct log_context {
    ARRAY(struct row) samples;    /* the row of each of the file's samples */
    ARRAY(uint32_t) waker_stacks; /* and the stack of each of its wakers */
};

/* Call once the samples are in the profile. If the log holds their slices, this gives them those.
 */
bool pprof_read_log(const Pprof__TimeLog *message, const struct log_context *context,
                    struct profile *profile, struct error *err);
