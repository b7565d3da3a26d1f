/* What we know of the kernel's names: which are one function renamed, and which belong together. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum group_kind {
    GROUP_ALIASES,   /* the names that kernels have given one function; no wildcards */
    GROUP_FUNCTIONS, /* the samples under any of the names */
    GROUP_KERNEL,    /* the samples that hold a kernel frame */
    GROUP_USER,      /* the samples that hold none */
};

/* Lists end with NULL. An entry is a whole name, or four or more bytes and "*"; it also covers the
 * compiler's clones. Only kernel frames match, unless the profile does not mark them. */
struct group {
    const char *name; /* "@softirq", or the first of the aliases */
    enum group_kind kind;
    const char *meaning;
    const char *const *names;
    const char *const *until; /* a stack leaves the group at one of these; usually empty */
};

/* Ends with a row whose name is NULL. */
extern const struct group groups[];

/* The group of that name, or the aliases among which it is; NULL if there is neither. */
const struct group *group_find(const char *name);

enum group_role {
    GROUP_PASSES, /* a stack is in the group after this frame if it was before */
    GROUP_ENTERS,
    GROUP_LEAVES,
};

/* What a frame of that name does to a stack that is read from its root. */
enum group_role group_role(const struct group *group, const char *name);

/* Whether the name is that of a well-known kernel function. Most kernel functions are not. */
bool group_knows_kernel_name(const char *name);

/* A one-hash Bloom filter in front of group_knows_kernel_name: every well-known name passes, and
 * few others do. */
struct name_sieve {
    bool buckets[1 << 12];
};

void name_sieve_construct(struct name_sieve *sieve);
bool name_sieve_passes(const struct name_sieve *sieve, const char *name);

/* The length of the name without a symbol version, or the suffixes of a compiler's clone:
 * ".isra.0", ".cold"... */
size_t name_without_clone(const char *name);
