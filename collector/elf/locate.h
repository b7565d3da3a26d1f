/* Finds the very file that a process mapped, and no other of the same name. */
#pragma once

#include "collector/elf/image.h"
#include "collector/host/mapped_file.h"
#include "collector/host/root.h"

#include <sys/stat.h>

/* Without an image, it was not found. */
struct located_file {
    struct image image;
    struct stat status;
    uint64_t root;   /* the id of the root in which it was found */
    bool unverified; /* recorded without a build id, and here another inode has its path */
    bool rewritten;  /* its inode was found, but no longer holds what was mapped */
    bool not_elf;    /* it was found, and is no ELF file */
};

/* `file->path` is without " (deleted)". */
bool locate_live(struct roots *roots, const struct mapped_file *file, struct located_file *found);
/* By its path on this machine, then in perf's build-id cache. */
bool locate_recorded(const struct roots *roots, const struct mapped_file *file,
                     struct located_file *found);
/* Copies our own vDSO, which every 64-bit process under this kernel shares, or else looks in perf's
 * cache. For a process under another kernel, only a build id can show that either is the same. */
bool locate_vdso(const struct mapped_file *file, bool other_kernel, struct located_file *found);
/* Describes the program of a live process as a mapping of its entry point alone, without an offset.
 * `path` has room for PATH_MAX bytes. */
bool locate_entry_point(pid_t pid, char *path, struct mapped_file *file);

/* Maps a member of perf's build-id cache, "elf", "debug" or "vdso", if it has that id. */
bool locate_in_perf_cache(const struct build_id *id, const char *member, struct image *image);
