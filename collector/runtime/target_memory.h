/* Reads the memory of a process without stopping it, through a cache of a fixed size. */
#pragma once

#include "model/base/text.h"

#include <sys/types.h>

enum {
    TARGET_READ_LIMIT = 1 << 20, /* bytes in one read */
    TARGET_FETCH_LIMIT = 8192,   /* reads that miss the cache, for one sample */
};

struct target_memory;

/* Gives how many bytes there were, or -1 once the process is gone. */
typedef ssize_t memory_source(void *context, uint64_t address, void *bytes, size_t size);

/* NULL, with errno set, if the process may not be read. */
struct target_memory *target_memory_open(pid_t pid);
/* For memory that is no live process's. */
struct target_memory *target_memory_new(memory_source *source, void *context);
void target_memory_free(struct target_memory *memory);

/* Call before each sample. The cache is emptied when `batch` differs from the last. */
void target_memory_begin(struct target_memory *memory, uint64_t batch);
/* Changes whenever the cache is emptied: what was learnt before that may be out of date. */
uint64_t target_memory_batch(const struct target_memory *memory);
/* Whether a read has found that the process exited, or runs another program. */
bool target_memory_is_gone(const struct target_memory *memory);

/* All of the bytes, or false and zeros. */
bool target_read(struct target_memory *memory, uint64_t address, void *bytes, size_t size);
/* The same, past the cache. */
bool target_read_now(struct target_memory *memory, uint64_t address, void *bytes, size_t size);
/* An unsigned number of 1 to 8 bytes; 0 if it cannot be read. */
uint64_t target_number(struct target_memory *memory, uint64_t address, size_t size);
/* Replaces `text` with a string that a NUL ends within `limit` bytes. */
bool target_string(struct target_memory *memory, uint64_t address, size_t limit, struct text *text);

static inline uint64_t target_word(struct target_memory *memory, uint64_t address)
{
    return target_number(memory, address, sizeof(uint64_t));
}
