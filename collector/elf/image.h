/* An ELF file, mapped into our memory. It needs no descriptor, and outlives its name on disk. */
#pragma once

#include "collector/elf/bytes.h"

#include <gelf.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct build_id {
    uint8_t bytes[64];
    size_t size; /* 0 where there is none */
};

struct build_id_text {
    char digits[129];
};

/* All zeros is no file. */
struct image {
    uint8_t *start;
    size_t size;
    uint64_t fingerprint;
    bool on_disk;
    Elf *elf;
};

/* Until image_guard_end, what is cut off a mapped file reads as zeros and raises no SIGBUS. */
void image_guard_begin(struct sigaction *previous);
void image_guard_end(const struct sigaction *previous);

/* Both fail, leaving no file, for what is not ELF. image_map closes the descriptor, which may be
 * -1. */
bool image_map(struct image *image, int descriptor);
bool image_copy(struct image *image, struct bytes bytes);
void image_release(struct image *image);
/* Gives back the memory of what was read from a file, which is read again if it is needed. */
void image_page_out(const struct image *image);

/* False once the file was cut short or overwritten in place: what was read from it is invalid. */
bool image_is_intact(const struct image *image);

/* NULL for no file, or a damaged one. */
Elf *image_elf(struct image *image);
/* From a virtual address to the end of its segment in the file. */
struct bytes image_bytes_at(struct image *image, uint64_t address);
struct build_id image_build_id(struct image *image);
/* Releases a file that has not the wanted id, if one is wanted. Says whether a file is left. */
bool image_keep_if_built_as(struct image *image, const struct build_id *wanted);

/* No id, if the bytes are too many. */
struct build_id build_id_from(struct bytes bytes);
/* From hexadecimal digits, as far as they go. */
struct build_id build_id_parse(const char *digits);
bool build_id_equal(const struct build_id *first, const struct build_id *second);
struct build_id_text build_id_text(const struct build_id *id);
