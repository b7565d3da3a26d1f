/* The numbered profiles of --every. A child process names and writes each, so that the rings are
 * read meanwhile and no samples fall between two. */
#pragma once

#include "cli/record_request.h"
#include "cli/series_files.h"

struct series {
    const struct record_request *request;
    struct series_files files;
    pid_t writer;  /* 0 if none is at work */
    char *writing; /* its path */
    unsigned written;
    bool was_busy; /* the target, in some interval */
    unsigned failed;
    bool is_failing; /* the last write failed, and that was said */
};

/* Numbers go on from the files of an earlier run. */
bool series_construct(struct series *series, const struct record_request *request,
                      struct error *err);
void series_destruct(struct series *series);
/* Whether the last profile is still being written. */
bool series_is_busy(struct series *series);
/* Cuts the recording here, and starts writing that part. */
void series_write(struct series *series, struct recorder *recorder);
void series_wait(struct series *series);
