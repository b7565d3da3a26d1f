#include "collector/perf/copy_size.h"

#include "collector/host/clock.h"

enum {
    SMALLEST_COPY = 8192,
    FEWEST_IN_A_RING = 8
};

struct copy_size copy_size_for_ring(size_t ring_size)
{
    size_t share = ring_size / FEWEST_IN_A_RING;
    uint32_t bytes = share < LARGEST_COPY ? (uint32_t)share : LARGEST_COPY;
    return (struct copy_size){.bytes = bytes, .largest = bytes};
}

uint32_t copy_size_wanted(struct copy_size *size, struct copy_use use, uint64_t samples,
                          uint64_t elapsed_ns, uint64_t fill_ns)
{
    if (use.outgrown > 0) {
        return size->largest;
    }
    uint32_t ample = SMALLEST_COPY;
    while (ample < 2 * use.deepest) {
        ample *= 2;
    }
    ample = ample < size->largest ? ample : size->largest;
    if (size->settled) {
        return use.deepest > size->bytes / 4 * 3 ? ample : size->bytes;
    }
    /* Going back up costs the samples of one batch, so unless the rings are too short we wait
     * until that is a small part of the whole. */
    bool pressed = fill_ns < 100 * MILLISECOND_NS;
    size->settled = pressed ? samples >= 100 : samples >= 2000 && elapsed_ns >= 3 * SECOND_NS;
    return size->settled ? ample : size->bytes;
}
