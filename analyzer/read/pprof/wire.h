/* Decodes a pprof message with protobuf-c, within a budget of memory. */
#pragma once

#include "analyzer/read/input/stream.h"
#include "model/base/text.h"

#include <pprof.pb-c.h>

struct pprof_file {
    Pprof__Profile *tables; /* all but the samples */
    struct text samples;    /* still encoded, since they would take many times the room */
};

/* Whether the bytes look like the start of a pprof message. */
bool pprof_file_starts(struct span head);
/* Release the file even after a failure. */
bool pprof_file_load(struct pprof_file *file, struct stream *stream, struct error *err);
void pprof_file_release(struct pprof_file *file);

/* Calls `take` with each sample in turn, until it fails. */
bool pprof_file_each_sample(const struct pprof_file *file,
                            bool (*take)(void *context, const Pprof__Sample *sample,
                                         struct error *err),
                            void *context, struct error *err);

/* Fails if the table has no such string. */
bool pprof_file_string(const struct pprof_file *file, int64_t index, struct span *string,
                       struct error *err);
/* Sets the error, and returns false. */
bool pprof_damaged(struct error *err, const char *what);
