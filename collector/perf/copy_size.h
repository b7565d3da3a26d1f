/* How much stack each sample should carry. The kernel sets aside that much of the ring whatever
 * it copies, so the size decides how long a ring lasts. We start with the most, settle on twice
 * what the target has needed, and go back up when it needs more. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A record is under 64 KiB. The kernel shortens the copy to make room for the other fields. */
enum {
    LARGEST_COPY = 65528
};

/* How much of the stack copy the samples have needed. */
struct copy_use {
    size_t deepest;     /* bytes that a whole stack took */
    size_t outgrown;    /* the largest copy that was full and still too small */
    bool needs_returns; /* some stack had a use for those that the kernel finds by frame pointers */
};

struct copy_size {
    uint32_t bytes;
    uint32_t largest;
    bool settled; /* the size has been reduced, which happens only once */
};

/* Starts at the largest copy with which the ring still holds eight samples. */
struct copy_size copy_size_for_ring(size_t ring_size);

/* For samples that come in bursts: starts with a copy of which the ring holds that many. */
void copy_size_start_small(struct copy_size *size, size_t ring_size, size_t burst);

/* The size to use from now on. `fill_ns` is how long a ring lasts at the present size and rate. */
uint32_t copy_size_wanted(struct copy_size *size, struct copy_use use, uint64_t samples,
                          uint64_t elapsed_ns, uint64_t fill_ns);
