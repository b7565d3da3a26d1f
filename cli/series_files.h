/* The numbered files of --every: their names, and which of them --keep deletes. */
#pragma once

#include "model/base/memory.h"

#include <stdint.h>
#include <sys/stat.h>

struct written_file {
    unsigned number;
    ino_t inode;
    struct timespec written;
    uint64_t time_ns; /* on the clock of clock_now_ns */
};

/* Set the first two members, and leave the rest zero. */
struct series_files {
    const char *pattern; /* the number goes before its ending */
    uint64_t keep_ns;    /* 0 keeps all */
    unsigned last_number;
    ARRAY(struct written_file) written; /* the oldest first; only with `keep_ns` */
};

/* Numbers go on after the highest that is there, so that their order is that of time. */
void series_files_resume(struct series_files *files);
/* The path with the next number that has no file. Free it. */
char *series_files_next(const struct series_files *files);
/* Call once that file has been written. */
void series_files_add(struct series_files *files, const char *path);
/* How many of the oldest files are due to be deleted. */
size_t series_files_expired(const struct series_files *files);
/* Deletes so many, apart from any that somebody has changed or replaced. */
void series_files_delete(const struct series_files *files, size_t count);
void series_files_forget(struct series_files *files, size_t count);
void series_files_release(struct series_files *files);
