/* A comparison as a table or as JSON. */
#pragma once

#include "analyzer/diff/rows.h"
#include "analyzer/output/table.h"

#include <jansson.h>

void diff_write_table(const struct comparison *comparison, const struct diff_rows *rows,
                      const struct diff_layout *layout, enum format format, FILE *stream);
/* The list that is "changes". A new reference. */
json_t *diff_changes_json(const struct comparison *comparison, const struct diff_rows *rows,
                          const struct diff_layout *layout);
/* Adds "before", "after", "warnings", "cpu" and "changes" to the object. */
void diff_add_json(const struct comparison *comparison, const struct diff_rows *rows,
                   const struct diff_layout *layout, json_t *object);
