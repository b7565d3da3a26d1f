/* The buffer through which the kernel hands over an event's records. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is a ring that is not mapped. */
struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t head; /* as of the last ring_refresh */
    uint64_t tail;
    uint8_t *joined; /* holds a record that wraps around the end */
};

/* `size` is a power of two, and at least a page. On failure errno says why. */
bool ring_map(struct ring *ring, int descriptor, size_t size);
void ring_unmap(struct ring *ring);

/* Sets `head` to how far the kernel has written. */
void ring_refresh(struct ring *ring);
/* The oldest record, whole, or NULL. It is valid until ring_advance. */
const struct perf_event_header *ring_peek(struct ring *ring);
/* Gives the room of the record that ring_peek returned back to the kernel. */
void ring_advance(struct ring *ring, const struct perf_event_header *record);
