/* Reads the rings of all CPUs as one stream, in the order of time, without copying. */
#pragma once

#include "collector/perf/decode.h"
#include "collector/perf/ring.h"

typedef void record_handler(void *context, const struct perf_record *record);

/* Hands over every record up to `horizon_ns`, a time that has passed. What a sample depends on (a
 * mapping, a fork) was written before the sample was taken, so it is in some ring by now, and
 * comes first. Returns the number of records that could not be decoded. */
uint64_t ring_merge_drain(struct ring *rings, size_t count, const struct perf_event_attr *event,
                          uint64_t horizon_ns, record_handler *handle, void *context);
