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
};

/* `file->path` is without " (deleted)". */
bool locate_live(struct roots *roots, const struct mapped_file *file, struct located_file *found);
/* By its path on this machine, then in perf's build-id cache. */
bool locate_recorded(const struct roots *roots, const struct mapped_file *file,
                     struct located_file *found);
/* Copies our own vDSO, which every 64-bit process under this kernel shares. */
bool locate_vdso(const struct mapped_file *file, struct located_file *found);

/* Maps a member of perf's build-id cache, "elf", "debug" or "vdso", if it has that id. */
bool locate_in_perf_cache(const struct build_id *id, const char *member, struct image *image);
