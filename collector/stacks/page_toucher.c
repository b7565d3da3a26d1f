#include "collector/stacks/page_toucher.h"

#include "collector/host/clock.h"
#include "collector/host/procfs.h"

#include <stdlib.h>

void page_toucher_release(struct page_toucher *toucher)
{
    live_stack_release(&toucher->buffer);
    free(toucher->skip_until_ns.items);
}

void page_toucher_touch(struct page_toucher *toucher, const struct thread *thread,
                        uint64_t sample_ns, uint64_t address, size_t size)
{
    while (toucher->skip_until_ns.count <= thread->slot) {
        ARRAY_PUSH(toucher->skip_until_ns, 0);
    }
    if (sample_ns > toucher->skip_until_ns.items[thread->slot]) {
        live_stack_read(&toucher->buffer, thread->tid, address, size);
        /* The stack pointer can lie below all that the stack has grown to. This read grows it. */
        char byte = 0;
        if (toucher->buffer.bytes.count == 0 &&
            procfs_read_memory(thread->tid, address, &byte, 1)) {
            live_stack_read(&toucher->buffer, thread->tid, address, size);
        }
        uint64_t pause_ns = toucher->buffer.bytes.count > 0 ? 0 : 100 * MILLISECOND_NS;
        toucher->skip_until_ns.items[thread->slot] = clock_now_ns() + pause_ns;
    }
}

void page_toucher_forget(struct page_toucher *toucher, const struct thread *thread)
{
    if (thread->slot < toucher->skip_until_ns.count) {
        toucher->skip_until_ns.items[thread->slot] = 0;
    }
}
