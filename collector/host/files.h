/* The files of /proc, /sys and /boot: this machine's own, or those of a saved copy.
 *
 * In a saved copy no link leads out of the copy, and text reads the same however an editor or a
 * transfer has changed its line ends and encoding. Paths are relative: "proc/stat". */
#pragma once

#include "model/base/memory.h"
#include "model/base/text.h"

/* All zeros is this machine. */
struct host_files {
    const char *root; /* the directory of a saved copy */
    struct text content;
    struct text path; /* the one that was last asked for */
    int failure;      /* the errno of the last call; 0 if it worked */
};

struct host_names {
    ARRAY(char *) names;
};

/* A file's text, without white space at its end; NULL if it cannot be read. A gzipped file is
 * inflated. The caller may change the text, which lasts until the next read. */
char *host_read(struct host_files *files, const char *format, ...) PRINTF_LIKE(2);
/* As host_read, but only the first kilobyte: some files cost the kernel much to write whole. */
char *host_read_start(struct host_files *files, const char *path);
/* As host_read, from the start of an open file. */
char *host_read_open(struct host_files *files, int file);
/* As host_read, and NULL for a file that holds anything but one whole number. */
const char *host_read_number(struct host_files *files, const char *path);
/* What a symbolic link says; lasts as host_read's result does. */
const char *host_read_link(struct host_files *files, const char *format, ...) PRINTF_LIKE(2);
/* A directory's entries, numbers in numeric order; none if it cannot be read. */
struct host_names host_list(struct host_files *files, const char *format, ...) PRINTF_LIKE(2);

void host_names_release(struct host_names *names);
void host_files_release(struct host_files *files);

/* Cuts the next line off `*rest`, which may be NULL; NULL after the last. */
char *host_next_line(char **rest);
/* In text of "NAME: value" lines, cuts out the first value of that name; NULL if there is none. */
char *host_field(char *text, const char *name);
