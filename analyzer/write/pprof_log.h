/* Turns a profile's log of times into the TimeLog message of the stored form. */
#pragma once

#include "analyzer/write/pprof_locations.h"

#include <pprof.pb-c.h>

/* Where the log gives each row's slice and value exactly, storing both would say all twice. Then
 * this fills `joined` with the rows, their slices added up, and returns true. */
bool pprof_log_join_slices(const struct profile *profile, struct row_table *joined);

/* `row_order` is that in which the profile's rows are written. `slice_ns` is 0 unless they were
 * joined. Free the result with pprof__time_log__free_unpacked and no allocator. */
Pprof__TimeLog *pprof_log_make(const struct profile *profile, const uint32_t *row_order,
                               const struct location_table *locations, uint64_t slice_ns);
