/* Numbers the functions of several profiles alike. A function's clones and aliases are one. */
#pragma once

#include "analyzer/query/selection.h"

struct function {
    const char *name; /* ends in "_[k]" only where a user function has the same name */
    bool kernel;
    bool code; /* not just the name of a command, or a marker */
    bool own;  /* user code outside the C and C++ runtimes */
};

struct catalogue {
    ARRAY(struct function) functions;
    uint32_t **of_frame; /* for each profile, the function of each frame */
    const struct profile *const *profiles;
    size_t profile_count;

    bool ignores_marks; /* some profile does not mark kernel frames, so names alone decide */
    struct string_set keys;
    struct string_set names;
};

/* The profiles must outlive the catalogue. */
void catalogue_construct(struct catalogue *catalogue, const struct profile *const *profiles,
                         size_t count);
void catalogue_destruct(struct catalogue *catalogue);

bool catalogue_find(const struct catalogue *catalogue, const char *name, bool kernel,
                    uint32_t *function);

/* For each function, the one whose samples it merely repeats, or NO_KEY: it has no time of its own,
 * it calls nothing else, and nothing else calls that one. The caller frees them. */
uint32_t *catalogue_echoes(const struct catalogue *catalogue);

/* The function of each stack's leaf, for census_make. */
uint32_t *catalogue_keys(const struct catalogue *catalogue, size_t profile);
