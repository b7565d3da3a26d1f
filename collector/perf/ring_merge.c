#include "collector/perf/ring_merge.h"

#include "model/base/memory.h"

#include <stdlib.h>

/* A ring and its oldest record. */
struct front {
    struct ring *ring;
    const struct perf_event_header *header;
    struct perf_record record;
};

struct merge {
    const struct perf_event_attr *event;
    uint64_t horizon_ns;
    uint64_t damaged;
    struct front **heap; /* earliest first */
    size_t count;
};

/* Returns false when the ring has nothing more up to the horizon. */
static bool load(struct merge *merge, struct front *front)
{
    while ((front->header = ring_peek(front->ring))) {
        if (decode_record(merge->event, front->header, &front->record)) {
            return front->record.time <= merge->horizon_ns;
        }
        merge->damaged++;
        ring_advance(front->ring, front->header);
    }
    return false;
}

static void sift_down(struct merge *merge, size_t at)
{
    struct front **heap = merge->heap;
    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        if (child + 1 < merge->count && heap[child + 1]->record.time < heap[child]->record.time) {
            child++;
        }
        if (heap[at]->record.time <= heap[child]->record.time) {
            return;
        }
        struct front *earlier = heap[child];
        heap[child] = heap[at];
        heap[at] = earlier;
    }
}

uint64_t ring_merge_drain(struct ring *rings, size_t count, const struct perf_event_attr *event,
                          uint64_t horizon_ns, record_handler *handle, void *context)
{
    struct front *fronts = memory_resize(NULL, count, sizeof *fronts);
    struct merge merge = {.event = event, .horizon_ns = horizon_ns};
    merge.heap = memory_resize(NULL, count, sizeof(struct front *));
    for (size_t i = 0; i < count; i++) {
        ring_refresh(&rings[i]);
        fronts[i].ring = &rings[i];
        if (load(&merge, &fronts[i])) {
            merge.heap[merge.count++] = &fronts[i];
        }
    }
    for (size_t i = merge.count / 2; i-- > 0;) {
        sift_down(&merge, i);
    }
    while (merge.count > 0) {
        struct front *earliest = merge.heap[0];
        handle(context, &earliest->record);
        ring_advance(earliest->ring, earliest->header);
        if (!load(&merge, earliest)) {
            merge.heap[0] = merge.heap[--merge.count];
        }
        sift_down(&merge, 0);
    }
    free(merge.heap);
    free(fronts);
    return merge.damaged;
}
