#include "collector/elf/image.h"

#include "model/base/hash_index.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Bytes at each end of a file: the build id is at one, the section table at the other. */
    FINGERPRINT_SPAN = 4096,
};

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

static void replace_lost_page(int signal_number, siginfo_t *fault, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)fault->si_addr & ~(page_size() - 1));
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

void image_guard_begin(struct sigaction *previous)
{
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, previous);
}

void image_guard_end(const struct sigaction *previous)
{
    sigaction(SIGBUS, previous, NULL);
}

static size_t fingerprint_span(size_t size)
{
    return size < FINGERPRINT_SPAN ? size : FINGERPRINT_SPAN;
}

static uint64_t fingerprint(const uint8_t *head, const uint8_t *tail, size_t span)
{
    return hash_pair(hash_bytes(head, span), hash_bytes(tail, span));
}

static bool is_elf(const uint8_t *start, size_t size)
{
    return size >= sizeof(Elf64_Ehdr) && memcmp(start, ELFMAG, SELFMAG) == 0;
}

/* Adds a page of zeros, which ends any string whose NUL is overwritten after it was checked. */
static uint8_t *reserve(size_t size)
{
    void *start = mmap(NULL, size + page_size(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Reads the ends with pread, so that a file that is never sampled takes up no memory. */
static bool map_file(struct image *image, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    uint8_t head[FINGERPRINT_SPAN];
    uint8_t tail[FINGERPRINT_SPAN];
    size_t size = (size_t)status.st_size;
    size_t span = fingerprint_span(size);
    if (pread(descriptor, head, span, 0) != (ssize_t)span || !is_elf(head, span) ||
        pread(descriptor, tail, span, (off_t)(size - span)) != (ssize_t)span) {
        return false;
    }
    *image = (struct image){reserve(size), size, fingerprint(head, tail, span), true, NULL};
    if (!image->start ||
        mmap(image->start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
             descriptor, 0) == MAP_FAILED) {
        image_release(image);
        return false;
    }
    return true;
}

bool image_map(struct image *image, int descriptor)
{
    if (descriptor < 0) {
        return false;
    }
    bool mapped = map_file(image, descriptor);
    close(descriptor);
    return mapped;
}

static uint64_t current_fingerprint(const struct image *image)
{
    size_t span = fingerprint_span(image->size);
    return fingerprint(image->start, image->start + image->size - span, span);
}

bool image_copy(struct image *image, struct bytes bytes)
{
    uint8_t *start = is_elf(bytes.start, bytes.size) ? reserve(bytes.size) : NULL;
    if (!start) {
        return false;
    }
    *image = (struct image){.start = memcpy(start, bytes.start, bytes.size), .size = bytes.size};
    image->fingerprint = current_fingerprint(image);
    return true;
}

void image_release(struct image *image)
{
    elf_end(image->elf);
    if (image->start) {
        munmap(image->start, image->size + page_size());
    }
    *image = (struct image){0};
}

void image_page_out(const struct image *image)
{
    if (image->on_disk) {
        madvise(image->start, image->size, MADV_DONTNEED);
    }
}

bool image_is_intact(const struct image *image)
{
    return !image->start || current_fingerprint(image) == image->fingerprint;
}

Elf *image_elf(struct image *image)
{
    if (!image->elf && image->start && image_is_intact(image)) {
        elf_version(EV_CURRENT);
        image->elf = elf_memory((char *)image->start, image->size);
    }
    return image->elf && elf_kind(image->elf) == ELF_K_ELF ? image->elf : NULL;
}

struct bytes image_bytes_at(struct image *image, uint64_t address)
{
    Elf *elf = image_elf(image);
    size_t count = 0;
    if (!elf || elf_getphdrnum(elf, &count) != 0) {
        return (struct bytes){0};
    }
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++) {
        uint64_t distance = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && distance < segment.p_filesz &&
            segment.p_offset <= image->size && segment.p_filesz <= image->size - segment.p_offset) {
            return (struct bytes){image->start + segment.p_offset + distance,
                                  segment.p_filesz - distance};
        }
    }
    return (struct bytes){0};
}

struct build_id image_build_id(struct image *image)
{
    const void *start = NULL;
    ssize_t size = image_elf(image) ? dwelf_elf_gnu_build_id(image->elf, &start) : 0;
    return build_id_from((struct bytes){start, size > 0 ? (size_t)size : 0});
}

bool image_keep_if_built_as(struct image *image, const struct build_id *wanted)
{
    if (wanted->size) {
        struct build_id id = image_build_id(image);
        if (!build_id_equal(&id, wanted)) {
            image_release(image);
        }
    }
    return image->start != NULL;
}

struct build_id build_id_from(struct bytes bytes)
{
    struct build_id id = {0};
    if (bytes.start && bytes.size <= sizeof id.bytes) {
        memcpy(id.bytes, bytes.start, bytes.size);
        id.size = bytes.size;
    }
    return id;
}

/* Older perf pads every id with zeros to 20 bytes, so sizes are not compared. */
struct build_id build_id_parse(const char *digits)
{
    struct build_id id = {0};
    for (; id.size < sizeof id.bytes && strlen(digits) >= 2; digits += 2) {
        id.bytes[id.size++] = (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return id;
}

bool build_id_equal(const struct build_id *first, const struct build_id *second)
{
    return first->size > 0 && second->size > 0 &&
           memcmp(first->bytes, second->bytes, sizeof first->bytes) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
    struct build_id_text text = {0};
    for (size_t i = 0; i < id->size; i++) {
        snprintf(text.digits + 2 * i, 3, "%02x", id->bytes[i]);
    }
    return text;
}
