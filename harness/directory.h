/* The directory of an experiment's results. */
#pragma once

#include "harness/results/results.h"

struct directory {
    char *path; /* absolute */
    int lock;   /* held by a run's supervisor too, until it has cleaned up */
};

/* Makes it if need be, and takes it for ourselves. Close it even after a failure. */
bool directory_open(struct directory *directory, const char *path, struct error *err);
void directory_close(struct directory *directory);

/* The results that are there, or empty ones. Without `resume`, measured runs are refused, and so
 * is anything else that we would write over. Changes nothing. */
struct results *directory_read(const char *path, bool resume, struct error *err);
/* Writes results.json, report.md and index.html, each whole or not at all. */
bool directory_save(const struct directory *directory, const struct results *results,
                    struct error *err);
/* Makes what runs need there: the subdirectories, and wrk's script. */
bool directory_prepare(const struct directory *directory, const struct results *results,
                       struct error *err);
