#include "collector/perf/ring.h"

#include "model/base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int descriptor, size_t size)
{
    size_t page = (size_t)getpagesize();
    uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    *ring = (struct ring){.control = (void *)memory, .data = memory + page, .size = size};
    return true;
}

void ring_unmap(struct ring *ring)
{
    if (ring->control) {
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    }
    free(ring->joined);
    *ring = (struct ring){0};
}

void ring_refresh(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

const struct perf_event_header *ring_peek(struct ring *ring)
{
    uint64_t unread = ring->head - ring->tail;
    if (unread < sizeof(struct perf_event_header)) {
        return NULL;
    }
    /* Records are multiples of eight bytes, so a header never wraps. */
    size_t offset = ring->tail & (ring->size - 1);
    const struct perf_event_header *record = (const void *)(ring->data + offset);
    size_t before_end = ring->size - offset;
    if (record->size < sizeof *record || record->size % 8 != 0 || record->size > unread) {
        return NULL;
    }
    if (record->size <= before_end) {
        return record;
    }
    if (!ring->joined) {
        ring->joined = memory_resize(NULL, UINT16_MAX, 1);
    }
    memcpy(ring->joined, record, before_end);
    memcpy(ring->joined + before_end, ring->data, record->size - before_end);
    return (const void *)ring->joined;
}

void ring_advance(struct ring *ring, const struct perf_event_header *record)
{
    ring->tail += record->size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
