#include "collector/runtime/target_memory.h"

#include "model/base/hash_index.h"
#include "model/base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 1024, /* divides a page, so a block is there whole or not at all */
    BLOCK_COUNT = 512,
};

struct block {
    uint64_t address;
    uint64_t batch; /* 0 while it is unused */
    bool readable;
    uint8_t bytes[BLOCK_SIZE];
};

struct target_memory {
    memory_source *source;
    void *context;
    int descriptor;
    bool gone;
    uint64_t callers_batch;
    uint64_t batch;
    unsigned fetches;     /* for this sample */
    struct block *blocks; /* NULL until the first read */
};

/* Not process_vm_readv, which would wait for as long as the target's userfaultfd handler likes, and
 * would read another process once the pid is reused. */
static ssize_t read_descriptor(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct target_memory *memory = context;
    ssize_t got = pread(memory->descriptor, bytes, size, (off_t)address);
    return got == 0 ? -1 : got < 0 ? 0 : got;
}

struct target_memory *target_memory_new(memory_source *source, void *context)
{
    struct target_memory *memory = memory_new(1, sizeof *memory);
    *memory =
        (struct target_memory){.source = source, .context = context, .descriptor = -1, .batch = 1};
    return memory;
}

struct target_memory *target_memory_open(pid_t pid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    struct target_memory *memory = target_memory_new(read_descriptor, NULL);
    memory->context = memory;
    memory->descriptor = descriptor;
    return memory;
}

void target_memory_free(struct target_memory *memory)
{
    if (!memory) {
        return;
    }
    if (memory->descriptor >= 0) {
        close(memory->descriptor);
    }
    free(memory->blocks);
    free(memory);
}

void target_memory_begin(struct target_memory *memory, uint64_t batch)
{
    memory->batch += batch != memory->callers_batch;
    memory->callers_batch = batch;
    memory->fetches = 0;
}

uint64_t target_memory_batch(const struct target_memory *memory)
{
    return memory->batch;
}

bool target_memory_is_gone(const struct target_memory *memory)
{
    return memory->gone;
}

static bool may_fetch(const struct target_memory *memory)
{
    return !memory->gone && memory->fetches < TARGET_FETCH_LIMIT;
}

static bool fetch(struct target_memory *memory, uint64_t address, void *bytes, size_t size)
{
    memory->fetches++;
    ssize_t got = memory->source(memory->context, address, bytes, size);
    memory->gone = got < 0;
    return got == (ssize_t)size;
}

static const uint8_t *block_at(struct target_memory *memory, uint64_t address)
{
    if (!memory->blocks) {
        memory->blocks = memory_new(BLOCK_COUNT, sizeof *memory->blocks);
    }
    struct block *block = &memory->blocks[hash_pair(address, 0) % BLOCK_COUNT];
    if (block->batch != memory->batch || block->address != address) {
        if (!may_fetch(memory)) {
            return NULL;
        }
        block->address = address;
        block->batch = memory->batch;
        block->readable = fetch(memory, address, block->bytes, BLOCK_SIZE);
    }
    return block->readable ? block->bytes : NULL;
}

static bool is_possible(uint64_t address, size_t size)
{
    return size <= TARGET_READ_LIMIT && address <= (uint64_t)INT64_MAX - TARGET_READ_LIMIT;
}

bool target_read_now(struct target_memory *memory, uint64_t address, void *bytes, size_t size)
{
    if (size == 0 ||
        (is_possible(address, size) && may_fetch(memory) && fetch(memory, address, bytes, size))) {
        return true;
    }
    memset(bytes, 0, size);
    return false;
}

bool target_read(struct target_memory *memory, uint64_t address, void *bytes, size_t size)
{
    if (size > 2 * (size_t)BLOCK_SIZE || !is_possible(address, size)) {
        return target_read_now(memory, address, bytes, size);
    }
    for (size_t done = 0; done < size;) {
        size_t skipped = (address + done) % BLOCK_SIZE;
        size_t part = size - done < BLOCK_SIZE - skipped ? size - done : BLOCK_SIZE - skipped;
        const uint8_t *block = block_at(memory, address + done - skipped);
        if (!block) {
            memset(bytes, 0, size);
            return false;
        }
        memcpy((uint8_t *)bytes + done, block + skipped, part);
        done += part;
    }
    return true;
}

/* Both processors are little-endian. */
uint64_t target_number(struct target_memory *memory, uint64_t address, size_t size)
{
    uint64_t number = 0;
    target_read(memory, address, &number, size < sizeof number ? size : sizeof number);
    return number;
}

bool target_string(struct target_memory *memory, uint64_t address, size_t limit, struct text *text)
{
    text_truncate(text, 0);
    while (text->length < limit && is_possible(address, limit)) {
        uint64_t at = address + text->length;
        size_t skipped = at % BLOCK_SIZE;
        const uint8_t *block = block_at(memory, at - skipped);
        if (!block) {
            break;
        }
        size_t length = strnlen((const char *)block + skipped, BLOCK_SIZE - skipped);
        text_add(text, block + skipped, length);
        if (skipped + length < BLOCK_SIZE && text->length < limit) {
            return true;
        }
    }
    text_truncate(text, 0);
    return false;
}
