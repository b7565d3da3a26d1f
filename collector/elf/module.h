/* A module is a piece of code that processes have mapped: a file, the vDSO, or one process's
 * generated code. It gives access to its bytes, its ELF and its debug file. */
#pragma once

#include "collector/elf/debug_file.h"
#include "collector/elf/dwarf_view.h"
#include "collector/elf/jit_map.h"
#include "collector/elf/locate.h"

enum module_source {
    MODULES_LIVE,     /* the pids are processes of this machine, now or a moment ago */
    MODULES_RECORDED, /* a file recorded earlier: go by path and build id, never by pid */
};

enum module_kind {
    MODULE_FILE,
    MODULE_ANONYMOUS,   /* code of one process that is in no file, or in one that is not ELF */
    MODULE_KERNEL_PAGE, /* the vDSO and its like */
};

struct module {
    uint32_t id;
    enum module_kind kind;
    enum module_source source;
    struct roots *roots; /* borrowed from its set */
    char *path;
    struct located_file file;
    bool deleted;
    /* Code without ELF belongs to one process, whose perf map may name it. For such code, this is
     * the module of the process's own anonymous code, which alone has `live_pid` and `jit`. */
    struct module *process;
    const struct module *inherited_from; /* the same code in the parent, if it came by a fork */
    pid_t live_pid;                      /* until the process ends */
    pid_t last_pid;                      /* of the last live process that mapped it */
    struct jit_process jit;

    bool tried_debug_file;
    struct image debug;
    struct text debug_path;
    struct text mismatched_debug_path; /* a debug file that was found, but is of another build */
    bool tried_debug_frame;
    struct dwarf_view *debug_frame;
};

/* Counts from 0, in the order of opening. The id of one that was let go is used again. */
uint32_t module_id(const struct module *module);
const char *module_path(const struct module *module);
/* Code in no ELF file, such as a JIT compiler's. */
bool module_is_anonymous(const struct module *module);

/* What to subtract from an address in a mapping to get the module's own address. That is the ELF
 * file's virtual address, or for code that belongs to one process the address itself. For any other
 * file without ELF, it is the offset. */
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

/* Where to look for a debug file that belongs to the file at `path`. */
struct debug_search module_debug_search(const struct module *module, const char *path);

/* Frees what the module holds. */
void module_release(struct module *module);
