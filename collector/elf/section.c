#include "collector/elf/section.h"

#include <endian.h>
#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc has only since 2.37 */
    OLD_HEADER_SIZE = 12,     /* of a .zdebug section: "ZLIB", and the size in big-endian */
    XZ_SIZE_LIMIT = 256 << 20,
    /* Real DWARF shrinks to between a half and a twentieth. */
    RATIO_LIMIT = 100,
    SIZE_OF_ANY_RATIO = 16 << 20,
};

static bool is_named(const char *actual, const char *wanted)
{
    return strcmp(actual, wanted) == 0 ||
           (strncmp(actual, ".zdebug", 7) == 0 && strcmp(actual + 2, wanted + 1) == 0);
}

static Elf_Scn *find_after(Elf *elf, Elf_Scn *section, const char *name)
{
    size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0) {
        return NULL;
    }
    while ((section = elf_nextscn(elf, section))) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS) {
            continue;
        }
        const char *actual = elf_strptr(elf, names, header.sh_name);
        if (actual && is_named(actual, name)) {
            return section;
        }
    }
    return NULL;
}

Elf_Scn *section_find(Elf *elf, const char *name)
{
    return find_after(elf, NULL, name);
}

struct bytes section_stored_bytes(Elf_Scn *section)
{
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

/* Not from the heap: a size that the file made up must fail here, and not end the program. One
 * more byte stays zero, to end a last string. */
static uint8_t *allocate(size_t size)
{
    if (size == 0 || size > SECTION_SIZE_LIMIT) {
        return NULL;
    }
    void *start = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        return NULL;
    }
    /* Far fewer faults while it is filled. */
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

static bool inflate_zlib(struct bytes packed, uint8_t *output, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, packed.start, packed.size, output,
                                                       size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static struct section inflate(struct bytes stored, size_t header_size, uint32_t method, size_t size)
{
    bool plausible = size <= SIZE_OF_ANY_RATIO || size / RATIO_LIMIT <= stored.size;
    uint8_t *output = stored.size > header_size && plausible ? allocate(size) : NULL;
    if (!output) {
        return (struct section){0};
    }
    struct section section = {{output, size}, true};
    struct bytes packed = {stored.start + header_size, stored.size - header_size};
    bool done = method == COMPRESSED_WITH_ZSTD
                    ? ZSTD_decompress(output, size, packed.start, packed.size) == size
                    : inflate_zlib(packed, output, size);
    if (!done) {
        section_release(&section);
    }
    return section;
}

static struct section read_contents(Elf *elf, Elf_Scn *section)
{
    struct bytes stored = section_stored_bytes(section);
    GElf_Shdr header;
    if (!stored.start || !gelf_getshdr(section, &header)) {
        return (struct section){0};
    }
    if (header.sh_flags & SHF_COMPRESSED) {
        GElf_Chdr packing;
        return gelf_getchdr(section, &packing)
                   ? inflate(stored, gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), packing.ch_type,
                             packing.ch_size)
                   : (struct section){0};
    }
    if (stored.size > OLD_HEADER_SIZE && memcmp(stored.start, "ZLIB\0", 5) == 0) {
        uint64_t size = 0;
        memcpy(&size, stored.start + 4, sizeof size);
        return inflate(stored, OLD_HEADER_SIZE, ELFCOMPRESS_ZLIB, be64toh(size));
    }
    return (struct section){stored, false};
}

struct section section_read(Elf *elf, const char *name)
{
    return read_contents(elf, section_find(elf, name));
}

struct section section_read_last(Elf *elf, const char *name)
{
    Elf_Scn *last = NULL;
    for (Elf_Scn *next; (next = find_after(elf, last, name));) {
        last = next;
    }
    return read_contents(elf, last);
}

struct section section_read_xz(Elf *elf, const char *name)
{
    struct bytes stored = section_stored_bytes(section_find(elf, name));
    uint8_t *output = stored.start ? allocate(XZ_SIZE_LIMIT) : NULL;
    if (!output) {
        return (struct section){0};
    }
    struct section section = {{output, XZ_SIZE_LIMIT}, true};
    uint64_t memory_limit = XZ_SIZE_LIMIT;
    size_t consumed = 0;
    size_t size = 0;
    if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, stored.start, &consumed, stored.size,
                                  output, &size, XZ_SIZE_LIMIT) == LZMA_OK &&
        mremap(output, XZ_SIZE_LIMIT + 1, size + 1, 0) != MAP_FAILED) {
        section.bytes.size = size;
    } else {
        section_release(&section);
    }
    return section;
}

void section_release(struct section *section)
{
    if (section->inflated) {
        munmap((void *)section->bytes.start, section->bytes.size + 1);
    }
    *section = (struct section){0};
}
