/* The modules of one recording. Decides which module each mapping belongs to. */
#pragma once

#include "collector/elf/module.h"

enum {
    /* Of the 65,530 mappings that a process may have, a file takes two, as does its debug file. */
    HELD_FILE_LIMIT = 12000,
};

struct module_set;

/* Files are mapped, not held open. While a set lives, SIGBUS is handled, and must not be blocked:
 * whatever is cut off any mapped file reads as zeros. */
struct module_set *module_set_new(enum module_source source);
void module_set_free(struct module_set *set);

/* The module of a mapping: the same one for every mapping of one ELF file, and one for all the
 * anonymous code of a process. Maps the file at once, since the process may soon be gone,
 * and reads it only when asked. Never NULL: a file that cannot be had is a module without ELF. */
struct module *module_set_open(struct module_set *set, const struct mapped_file *file);
/* The same for a file that a stored profile names, in a set of MODULES_RECORDED. */
struct module *module_set_open_stored(struct module_set *set, const char *path,
                                      const struct build_id *id);
/* The module for code that belonged to the parent of `pid`, and that `pid` got by a fork. */
struct module *module_set_inherit(struct module_set *set, pid_t pid, const struct module *code);
struct module *module_set_get(const struct module_set *set, uint32_t id);
/* Call on exit and exec: anonymous code that is later mapped under this pid is another module. */
void module_set_end_process(struct module_set *set, pid_t pid);

/* Every id is below this. */
size_t module_set_count(const struct module_set *set);
/* Lets go of each module whose id is not `used`, with its files. Whoever keeps anything by module
 * must forget those first. */
void module_set_keep_only(struct module_set *set, const bool *used);
void module_set_keep_roots_of(struct module_set *set, const pid_t *pids, size_t count);

/* Says that the processes ran under a kernel that may not be ours. */
void module_set_mark_other_kernel(struct module_set *set);

/* Whether HELD_FILE_LIMIT files are held, so that no further one is opened. */
bool module_set_is_full(const struct module_set *set);
