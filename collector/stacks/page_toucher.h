/* The kernel copies a stack with page faults off, so the copy stops at a page that the thread has
 * never used. Reading that page from outside maps it, and later copies go past it. */
#pragma once

#include "collector/stacks/live_stack.h"
#include "collector/stacks/process.h"

/* All zeros is fresh. */
struct page_toucher {
    struct live_stack buffer;
    ARRAY(uint64_t) skip_until_ns; /* by thread slot */
};

void page_toucher_release(struct page_toucher *toucher);

/* Reads the part of the stack that a sample's copy lacks. Skips samples that were taken before the
 * thread's last read, or within 100 ms of a read that failed. */
void page_toucher_touch(struct page_toucher *toucher, const struct thread *thread,
                        uint64_t sample_ns, uint64_t address, size_t size);
void page_toucher_forget(struct page_toucher *toucher, const struct thread *thread);
