/* The numbered profiles of --every. A child process names and writes each, so that the rings are
 * read meanwhile and no samples fall between two. */
#pragma once

#include "cli/record_output.h"
#include "collector/recorder.h"

struct series {
    struct record_output output; /* the number goes before its path's ending */
    unsigned next_number;
    pid_t writer; /* 0 if none is at work */
    unsigned written;
    bool was_busy; /* the target, in some interval */
    bool failed;
};

/* Numbers go on from the files of an earlier run. */
bool series_construct(struct series *series, struct record_output output, struct error *err);
/* Whether the last profile is still being written. */
bool series_is_busy(struct series *series);
/* Cuts the recording here, and starts writing that part. */
void series_write(struct series *series, struct recorder *recorder);
void series_wait(struct series *series);
