/* Puts a file's records in the order of time. perf writes the rings out in turn and marks the end
 * of each round: once round N has ended, no later record is older than the newest of round N - 1.
 */
#pragma once

#include "model/base/memory.h"

#include <linux/perf_event.h>
#include <stdint.h>

struct held_record {
    uint64_t time;
    uint64_t arrival;
    uint32_t event;
    struct perf_event_header *header; /* a copy, which the receiver may change */
};

/* Set `receive` and `context`, and leave the rest zero. */
struct rounds {
    void (*receive)(void *context, const struct held_record *record);
    void *context;
    ARRAY(struct held_record) held;
    size_t held_bytes;
    uint64_t arrivals;
    uint64_t newest;
    uint64_t newest_before_mark;
};

/* Drops what is still held. */
void rounds_release(struct rounds *rounds);

void rounds_add(struct rounds *rounds, const struct perf_event_header *header, uint64_t time,
                uint32_t event);
void rounds_mark(struct rounds *rounds);
/* Hands over all that is held. */
void rounds_finish(struct rounds *rounds);
