/* Chooses which of the sample types of another tool's pprof counts. */
#pragma once

#include "analyzer/read/pprof/wire.h"
#include "model/profile.h"

enum {
    NO_COLUMN = -1
};

/* One of the values that each sample has. */
struct value_type {
    const char *type;
    const char *unit;
};

struct pprof_columns {
    ARRAY(struct value_type) types;
    size_t weight;
    ssize_t samples; /* or NO_COLUMN */
};

bool pprof_column_is_count(const struct pprof_columns *columns, size_t column);
/* Takes the type that is `wanted`. If that is NULL, takes the `preferred` type or else the last, as
 * pprof does, unless all its values are 0. The profile gets a note of the choice. */
bool pprof_columns_choose(struct pprof_columns *columns, const struct pprof_file *file,
                          const char *wanted, const char *preferred, struct profile *profile,
                          struct error *err);
/* Sets the error for a negative value, naming the types that have none, and returns false. */
bool pprof_columns_refuse_negative(const struct pprof_columns *columns,
                                   const struct pprof_file *file, struct error *err);
