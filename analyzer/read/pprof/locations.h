/* The frames that each location of a pprof file stands for. */
#pragma once

#include "analyzer/read/pprof/wire.h"
#include "model/base/pair_set.h"
#include "model/profile.h"

/* All zeros is empty. */
struct pprof_frames {
    struct pair_set ids;    /* numbers the locations */
    ARRAY(size_t) starts;   /* by that number, in `frames`; one more marks the end */
    ARRAY(uint32_t) frames; /* outermost first */
};

/* `version` is that of our stored form, whose names are final; 0 for another tool's file. */
bool pprof_frames_load(struct pprof_frames *frames, const struct pprof_file *file, unsigned version,
                       struct profile *profile, struct error *err);
/* NULL if no location has the id. */
const uint32_t *pprof_frames_of(const struct pprof_frames *frames, uint64_t location,
                                size_t *count);
void pprof_frames_release(struct pprof_frames *frames);
