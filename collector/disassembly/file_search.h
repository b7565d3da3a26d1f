/* Finds the program and the source files that a stored profile names, and refuses any that has
 * changed since. */
#pragma once

#include "collector/elf/debuginfod.h"
#include "collector/elf/module_set.h"

/* Set the first two members, and leave the rest zero. */
struct file_search {
    const char *const *directories; /* where else to look; ends with NULL */
    uint64_t recorded_unix_ns;      /* 0 if not known */
    struct module_set *modules;
    struct debuginfod debuginfod;
};

/* A file as the profile names it. */
struct wanted_file {
    const char *path;
    const char *build_id; /* of the program, or of the one that was compiled from it; may be "" */
};

struct found_program {
    struct module *module;  /* lives as long as the search */
    uint64_t built_unix_ns; /* 0 unless it is at its own path */
};

/* Fails if one of its directories is not one. */
bool file_search_check(const struct file_search *search, struct error *err);
bool file_search_program(struct file_search *search, struct wanted_file wanted,
                         struct found_program *found, struct error *err);
/* Appends the file's text. `built_unix_ns` is that of its program, or 0. Success can leave a caveat
 * in `err`, whose cause is otherwise empty. */
bool file_search_source(struct file_search *search, struct wanted_file wanted,
                        uint64_t built_unix_ns, struct text *source, struct error *err);
void file_search_release(struct file_search *search);
