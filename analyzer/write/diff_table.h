/* A comparison as a table or as JSON. */
#pragma once

#include "analyzer/compare.h"
#include "analyzer/write/table.h"

#include <jansson.h>

struct diff_layout {
    size_t top;         /* the most rows of each standing; 0 for all */
    double requests[2]; /* in a mean run of each side; 0 if not known */
    bool off_cpu;
};

bool diff_knows_time(const struct comparison *comparison);
/* The microseconds that a share stands for: in a mean run, or for each of its `requests`. */
double diff_microseconds(const struct compared_side *side, double percent, double requests);
/* "grew", "appeared", "not significant"... */
const char *diff_verdict(const struct change *change);

/* Gives the number of significant changes that were left out. */
size_t diff_write_table(const struct comparison *comparison, const struct diff_layout *layout,
                        enum format format, FILE *stream);
/* Adds "before", "after", "warnings" and "changes" to the object. */
void diff_add_json(const struct comparison *comparison, const struct diff_layout *layout,
                   json_t *object);

struct diff_rows {
    ARRAY(const struct change *) changes;
    size_t significant_left_out;
};

/* The changes to show, in order. Free `changes.items` when done. */
struct diff_rows diff_choose_rows(const struct comparison *comparison, size_t top);
