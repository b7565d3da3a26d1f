#include "collector/runtime/v8/builtins.h"

#include "collector/elf/section.h"

#include <stdlib.h>

enum {
    SMALLEST_BLOCK = 1 << 19,
    LARGEST_BLOCK = 1 << 24,
    LARGEST_PAGE = 1 << 16,
    COMPARED = 256, /* bytes at the start of a copy */
    /* .eh_frame_hdr, as every linker writes it: a sorted table of pairs of 32-bit offsets. */
    INDEX_FORM = 0x3b031b01,
    INDEX_START = 12,
    INDEX_ENTRY = 8,
};

/* The block has no unwind tables, and is far longer than any function. That finds it in a stripped
 * file too, where no symbol marks it. */
bool v8_builtins_find(struct v8_builtins *builtins, struct module *module)
{
    Elf_Scn *section = section_find(module_elf(module), ".eh_frame_hdr");
    struct bytes index = section_stored_bytes(section);
    GElf_Shdr header;
    *builtins = (struct v8_builtins){0};
    if (bytes_u32(index, 0) != INDEX_FORM || !gelf_getshdr(section, &header)) {
        return false;
    }
    for (size_t at = INDEX_START; at + 2 * (size_t)INDEX_ENTRY <= index.size; at += INDEX_ENTRY) {
        uint64_t start = header.sh_addr + (uint64_t)(int32_t)bytes_u32(index, at);
        uint64_t end = header.sh_addr + (uint64_t)(int32_t)bytes_u32(index, at + INDEX_ENTRY);
        if (end - start <= LARGEST_BLOCK && end - start > builtins->end - builtins->start) {
            builtins->start = start;
            builtins->end = end;
        }
    }
    return builtins->end - builtins->start >= SMALLEST_BLOCK;
}

static uint64_t search_block(const struct v8_builtins *builtins, struct module *module,
                             const uint8_t *head)
{
    uint8_t *bytes = memory_new(builtins->end - builtins->start, 1);
    size_t size = module_read(module, builtins->start, bytes, builtins->end - builtins->start);
    const uint8_t *found = memmem(bytes, size, head, COMPARED);
    uint64_t block = found ? builtins->start + (uint64_t)(found - bytes) : 0;
    free(bytes);
    return block;
}

static bool is_copy(struct v8_builtins *builtins, const struct runtime_target *target,
                    const struct mapping *mapping)
{
    uint64_t size = mapping->end - mapping->start;
    uint64_t most = builtins->end - builtins->start;
    uint8_t head[COMPARED];
    if (size < most / 2 || size > most + LARGEST_PAGE) {
        return false;
    }
    if (!target_read(target->memory, mapping->start, head, sizeof head)) {
        return mapping->start == builtins->last_copy;
    }
    uint64_t fingerprint = hash_bytes(head, sizeof head);
    if (builtins->block == 0 && fingerprint != builtins->fingerprint) {
        builtins->fingerprint = fingerprint;
        builtins->block = search_block(builtins, target->module, head);
    }
    if (builtins->block == 0 || fingerprint != builtins->fingerprint) {
        return false;
    }
    builtins->last_copy = mapping->start;
    return true;
}

uint64_t v8_builtins_address(struct v8_builtins *builtins, const struct runtime_target *target,
                             const struct mapping *mapping, uint64_t address)
{
    uint64_t own = 0;
    if (mapping->module == target->module) {
        own = address - mapping->bias;
    } else if (module_is_anonymous(mapping->module) && is_copy(builtins, target, mapping)) {
        own = builtins->block + (address - mapping->start);
    }
    return own >= builtins->start && own < builtins->end ? own : 0;
}
