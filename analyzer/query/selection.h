/* The stacks of a profile that a name, a group or a regular expression picks out. */
#pragma once

#include "analyzer/query/name_list.h"
#include "model/frame_label.h"
#include "model/profile.h"

#define KERNEL_TAG " [k]" /* after a name in a table for a terminal */

/* The length of a name without KERNEL_SUFFIX or KERNEL_TAG. */
size_t name_without_mark(const char *name);

struct query {
    const char *text; /* a whole name, with or without "_[k]", or "@group" */
    bool is_regex;    /* POSIX extended, found anywhere in a name */
};

static inline bool query_is_name(struct query query)
{
    return !query.is_regex && query.text[0] != '@';
}

/* What a profile shows of the kernel. */
enum kernel_view {
    KERNEL_MARKED,
    KERNEL_UNMARKED, /* it has kernel frames, which pass for user frames */
    KERNEL_ABSENT,
};

enum kernel_view kernel_view(const struct profile *profile);
/* Why the profile cannot show a kernel function, or NULL if it can. */
const char *kernel_blindness(const struct profile *profile);

struct selection {
    bool *named; /* for each stack: its leaf is one of those asked for */
    bool *holds; /* for each stack: it counts */
    struct name_list matched;
    bool kernel;             /* something matched, and only kernel frames did */
    const char *unavailable; /* why this profile cannot show it, or NULL */
};

/* Fails on a group that does not exist, or a faulty expression, with nothing left to release. */
bool selection_make(struct selection *selection, const struct profile *profile, struct query query,
                    struct error *err);
/* A selection in each of several profiles. If one finds the name in its kernel, it is n/a in those
 * that have no kernel stacks. NULL on failure. */
struct selection *selections_make(const struct profile *const *profiles, size_t count,
                                  struct query query, struct error *err);
void selections_free(struct selection *selections, size_t count);
void selection_release(struct selection *selection);
/* The opposite of `holds`. The caller frees it. */
bool *selection_outside(const struct selection *selection, const struct profile *profile);

/* For each stack, whether a CPU had nothing to do. NULL for a profile that has no such stack and is
 * not of whole CPUs. The caller frees it. */
bool *selection_idle(const struct profile *profile);
