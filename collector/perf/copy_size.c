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

void copy_size_start_small(struct copy_size *size, size_t ring_size, size_t burst)
{
    size_t share = ring_size / burst > SMALLEST_COPY ? ring_size / burst : SMALLEST_COPY;
    size->bytes = share < size->bytes ? (uint32_t)share : size->bytes;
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
    /* If the smaller copy proves too small, one drain's samples are cut before it grows again. So
     * shrink only once that is a small share of all samples, unless the rings fill too fast. */
    bool fills_fast = fill_ns < 100 * MILLISECOND_NS;
    size->settled = fills_fast ? samples >= 100 : samples >= 2000 && elapsed_ns >= 3 * SECOND_NS;
    return size->settled ? ample : size->bytes;
}
