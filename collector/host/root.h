/* Holds the root directories of targets open, so that their files can be read after they exit. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    ROOT_LIMIT = 32, /* each holds two descriptors; the least recently used is dropped */
};

struct root {
    uint64_t id;   /* 0 in a free slot */
    uint64_t used; /* the table's clock when a process was last seen in it */
    int directory;
    int mounts; /* keeps the namespace mounted after its last process */
};

/* Ours, and those in which targets were seen. */
struct roots {
    struct root own;
    struct root others[ROOT_LIMIT];
    uint64_t clock;
};

void roots_init(struct roots *roots);
void roots_release(struct roots *roots);

/* Remembers the process's root and gives its id, or 0 if the process is gone or not ours. */
uint64_t roots_enter(struct roots *roots, pid_t pid);
/* Lets go of the roots that none of these processes is in, and so of their mounts. */
void roots_keep_only(struct roots *roots, const pid_t *pids, size_t count);
/* The root's directory, or -1 if it is not held. */
int roots_directory(const struct roots *roots, uint64_t id);
