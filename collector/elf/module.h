/* The files, and the other runs of code, that processes have mapped. */
#pragma once

#include "model/base/error.h"

#include <elfutils/libdw.h>
#include <libelf.h>
#include <stdint.h>
#include <sys/types.h>

struct module_set;
struct module;

/* An executable mapping, as an mmap record or /proc/PID/maps describes it. */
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

enum module_source {
    MODULES_LIVE,     /* the pids are processes of this machine, now or a moment ago */
    MODULES_RECORDED, /* a file recorded earlier: go by path and build id, never by pid */
};

/* Files are mapped, not held open. While a set lives, SIGBUS is handled, and must not be blocked:
 * whatever is cut off any mapped file reads as zeros. */
struct module_set *module_set_new(enum module_source source);
void module_set_free(struct module_set *set);

/* The module of a mapping: the same one for every mapping of one file, and one for all the
 * anonymous code of a process. Takes hold of the file at once, since the process may soon be gone,
 * and reads it only when asked. Never NULL: a file that cannot be had is a module without ELF. */
struct module *module_set_open(struct module_set *set, const struct mapped_file *file);
struct module *module_set_get(const struct module_set *set, uint32_t id);
/* Call on exit and exec: anonymous code that is later mapped under this pid is another module. */
void module_set_end_process(struct module_set *set, pid_t pid);

/* Counts from 0, in the order of opening. */
uint32_t module_id(const struct module *module);
const char *module_path(const struct module *module);
/* Code in no file, such as a JIT compiler's. */
bool module_is_anonymous(const struct module *module);

/* What to take from an address in a mapping to get the module's own address: the ELF file's
 * virtual address, the file offset where there is no ELF, or the same address for anonymous code.
 */
uint64_t module_bias(struct module *module, uint64_t start, uint64_t offset);

/* Copies code or data from the module's own address: from the file, or for anonymous code from the
 * live process. Gives how many bytes there were. */
size_t module_read(struct module *module, uint64_t address, void *bytes, size_t size);

/* These open lazily, live as long as the set, and are NULL where there is none. */
Elf *module_elf(struct module *module);
/* The separate debug file, if it is on this machine. Opening it inflates nothing. */
Elf *module_debug_elf(struct module *module);
/* For dwarf_getcfi: it holds only .debug_frame, of the module or its debug file. */
Dwarf *module_dwarf(struct module *module);
