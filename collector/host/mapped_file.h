/* An executable mapping, as an mmap record or /proc/PID/maps describes it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct mapped_file {
    pid_t pid;
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path; /* in the process's namespace; or "[vdso]", "//anon", "" and the like */
    dev_t device;     /* with `inode`, 0 where the record has a build id in their place */
    ino_t inode;
    uint64_t generation; /* of the inode; 0 if unknown */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if unknown */
    uint64_t time_ns;     /* when it was mapped, by clock_now_ns; 0 if unknown */
};
