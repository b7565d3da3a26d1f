#include "collector/elf/section_cache.h"

#include "collector/host/clock.h"
#include "model/base/hash_index.h"
#include "model/base/memory.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    ENTRY_LIMIT = 256,
    LEAST_SIZE = 64 << 10, /* a smaller section is inflated in no time */
    TAIL_SIZE = 4096,
    /* The free space must be so many times the cache for it to grow, and for it to stay. */
    ROOM_TO_GROW = 10,
    ROOM_TO_STAY = 5,
};

static const uint64_t SIZE_LIMIT = (uint64_t)2 << 30;
static const uint64_t LIFE_NS = 3600 * SECOND_NS;

struct entry {
    uint64_t key; /* 0 in a free entry */
    uint64_t offset;
    uint64_t size;
    uint64_t read_ns;
};

/* In shared memory. */
struct section_cache {
    int file;
    uint64_t end; /* offsets are not used again: what is given back becomes a hole */
    struct entry entries[ENTRY_LIMIT];
};

struct section_cache *section_cache_new(const char *directory)
{
    struct statfs disk;
    if (statfs(directory, &disk) != 0 || disk.f_type == TMPFS_MAGIC) {
        return NULL;
    }
    int file = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (file < 0) {
        return NULL;
    }
    struct section_cache *cache = memory_new_shared(sizeof *cache);
    cache->file = file;
    return cache;
}

void section_cache_free(struct section_cache *cache)
{
    if (cache) {
        close(cache->file);
        munmap(cache, sizeof *cache);
    }
}

/* 0 for a file without a build id. Builds can share one, so the section's end counts too: zlib puts
 * its checksum there. */
static uint64_t key_of(Elf *elf, const char *name)
{
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    struct bytes stored = section_stored_bytes(section_find(elf, name));
    if (length <= 0 || !stored.start) {
        return 0;
    }
    size_t tail = stored.size < TAIL_SIZE ? stored.size : TAIL_SIZE;
    return hash_pair(hash_pair(hash_bytes(id, (size_t)length), stored.size),
                     hash_bytes(stored.start + stored.size - tail, tail));
}

static struct entry *find(struct section_cache *cache, uint64_t key)
{
    for (size_t i = 0; i < ENTRY_LIMIT; i++) {
        if (cache->entries[i].key == key) {
            return &cache->entries[i];
        }
    }
    return NULL;
}

/* With the zero that ends an inflated section, in whole pages. */
static uint64_t stored_size(uint64_t size)
{
    uint64_t page = (uint64_t)getpagesize();
    return (size + page) / page * page;
}

static bool has_room(const struct section_cache *cache, uint64_t size, uint64_t room)
{
    uint64_t total = size;
    for (size_t i = 0; i < ENTRY_LIMIT; i++) {
        total += cache->entries[i].key ? stored_size(cache->entries[i].size) : 0;
    }
    struct statfs disk;
    struct rlimit file_size;
    return total <= SIZE_LIMIT && fstatfs(cache->file, &disk) == 0 &&
           total * room <= disk.f_bavail * (uint64_t)disk.f_frsize &&
           getrlimit(RLIMIT_FSIZE, &file_size) == 0 && cache->end + size <= file_size.rlim_cur;
}

static void give_back(struct section_cache *cache, struct entry *entry)
{
    entry->key = 0;
    fallocate(cache->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)entry->offset,
              (off_t)stored_size(entry->size));
}

static void keep(struct section_cache *cache, uint64_t key, struct bytes bytes)
{
    struct entry *entry = find(cache, 0);
    uint64_t size = stored_size(bytes.size);
    if (!entry || !has_room(cache, size, ROOM_TO_GROW)) {
        return;
    }
    *entry = (struct entry){.offset = cache->end, .size = bytes.size, .read_ns = clock_now_ns()};
    cache->end += size;
    if (pwrite(cache->file, bytes.start, size, (off_t)entry->offset) == (ssize_t)size) {
        entry->key = key;
    } else {
        give_back(cache, entry);
    }
}

struct section section_cache_read(struct section_cache *cache, Elf *elf, const char *name)
{
    uint64_t key = cache ? key_of(elf, name) : 0;
    struct entry *entry = key ? find(cache, key) : NULL;
    if (entry) {
        entry->read_ns = clock_now_ns();
        void *start = mmap(NULL, entry->size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE, cache->file,
                           (off_t)entry->offset);
        if (start != MAP_FAILED) {
            return (struct section){{start, entry->size}, true};
        }
    }
    struct section section = section_read(elf, name);
    if (key && !entry && section.inflated && section.bytes.size >= LEAST_SIZE) {
        keep(cache, key, section.bytes);
    }
    return section;
}

void section_cache_expire(struct section_cache *cache, uint64_t now_ns)
{
    bool is_in_the_way = cache && !has_room(cache, 0, ROOM_TO_STAY);
    for (size_t i = 0; cache && i < ENTRY_LIMIT; i++) {
        if (cache->entries[i].key &&
            (is_in_the_way || cache->entries[i].read_ns + LIFE_NS < now_ns)) {
            give_back(cache, &cache->entries[i]);
        }
    }
}
