/* The records of a perf.data file, one after another, and inflated where perf compressed them. */
#pragma once

#include "collector/perf_data/layout.h"

struct record_stream;

struct record_stream *record_stream_new(int descriptor, const struct perf_layout *layout);
void record_stream_free(struct record_stream *stream);

/* Sets `record` to NULL at the end. A record is aligned, and good until the next call. */
bool record_stream_next(struct record_stream *stream, const struct perf_event_header **record,
                        struct error *err);
/* Where in the file the last record began, or the compressed one that held it. */
uint64_t record_stream_position(const struct record_stream *stream);
