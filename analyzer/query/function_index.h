/* Numbers the functions of several profiles alike. A function's clones and aliases are one. */
#pragma once

#include "analyzer/query/selection.h"

struct function {
    const char *name; /* ends in "_[k]" only where a user function has the same name */
    bool kernel;
    bool code; /* not just the name of a command, or a marker */
    bool own;  /* user code outside the C and C++ runtimes */
};

struct function_index {
    ARRAY(struct function) functions;
    uint32_t **of_frame; /* for each profile, the function of each frame */
    const struct profile *const *profiles;
    size_t profile_count;

    bool ignores_marks; /* some profile does not mark kernel frames, so names alone decide */
    struct string_set keys;
    struct string_set names;
};

/* The profiles must outlive the index. */
void function_index_construct(struct function_index *function_index,
                              const struct profile *const *profiles, size_t count);
void function_index_destruct(struct function_index *function_index);

bool function_index_find(const struct function_index *function_index, const char *name, bool kernel,
                         uint32_t *function);

/* Finds wrappers: functions with no self time that are the only caller of their only callee. Gives
 * that callee for each wrapper, and NO_KEY for other functions. The caller frees them. */
uint32_t *function_index_echoes(const struct function_index *function_index);

/* The function of each stack's leaf, for aggregate_make. */
uint32_t *function_index_keys(const struct function_index *function_index, size_t profile);
