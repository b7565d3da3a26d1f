#include "collector/stacks/page_toucher.h"

#include "collector/host/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void page_toucher_release(struct page_toucher *toucher)
{
    live_stack_release(&toucher->buffer);
    free(toucher->skip_until_ns.items);
}

/* A stack pointer can lie below all that the stack has grown to. Unlike process_vm_readv, a read of
 * this file grows the stack, as the thread's own access would. */
static bool grow_stack(pid_t tid, uint64_t address)
{
    char *path = string_format("/proc/%d/mem", tid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (memory < 0) {
        return false;
    }
    char byte = 0;
    bool grown = pread(memory, &byte, 1, (off_t)address) == 1;
    close(memory);
    return grown;
}

void page_toucher_touch(struct page_toucher *toucher, const struct thread *thread,
                        uint64_t sample_ns, uint64_t address, size_t size)
{
    while (toucher->skip_until_ns.count <= thread->slot) {
        ARRAY_PUSH(toucher->skip_until_ns, 0);
    }
    if (sample_ns > toucher->skip_until_ns.items[thread->slot]) {
        live_stack_read(&toucher->buffer, thread->tid, address, size);
        if (toucher->buffer.bytes.count == 0 && grow_stack(thread->tid, address)) {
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
