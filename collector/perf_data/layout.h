/* Finds the parts of a perf.data file. */
#pragma once

#include "collector/perf_data/header.h"

/* Where the records lie. */
struct perf_layout {
    uint64_t start;
    uint64_t end;
    /* perf was killed, so the last record may be cut, and the header lacks parts. */
    bool unfinished;
};

/* Also reads those parts of the header that lie outside the records. */
bool perf_layout_read(int descriptor, struct perf_layout *layout, struct perf_header *header,
                      struct error *err);

/* Reads exactly that many bytes. */
bool perf_layout_read_at(int descriptor, uint64_t offset, void *bytes, size_t size,
                         struct error *err);
