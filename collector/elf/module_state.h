/* The inside of modules, for the code that names their addresses. */
#pragma once

#include "collector/elf/debug_file.h"
#include "collector/elf/debuginfod.h"
#include "collector/elf/jit_map.h"
#include "collector/elf/locate.h"
#include "collector/elf/module.h"
#include "collector/symbolize/name_sources.h"
#include "model/base/pair_set.h"

enum {
    /* Of the 65,530 mappings that a process may have, a file takes two, as does its debug file. */
    HELD_FILE_LIMIT = 12000,
};

enum module_kind {
    MODULE_FILE,
    MODULE_ANONYMOUS,   /* all the code of one process that is in no file */
    MODULE_KERNEL_PAGE, /* the vDSO and its like */
};

struct module {
    struct module_set *set;
    uint32_t id;
    enum module_kind kind;
    char *path;
    struct located_file file;
    bool deleted;
    pid_t live_pid; /* of anonymous code, until its process ends */
    pid_t last_pid; /* of the last live process that mapped it */
    struct jit_process jit;

    bool sought_debug;
    struct image debug;
    struct text debug_path;
    struct text unfit_debug_path;
    bool sought_frames;
    struct dwarf_view *frames;

    struct name_sources sources;

    /* How the last naming went. */
    size_t unnamed_count; /* of addresses */
    uint32_t unnamed_frame;
    bool overwritten;
    bool lacks_tables;
    const char *map_fault; /* NULL if the map of anonymous code was read */
};

struct module_set {
    enum module_source source;
    ARRAY(struct module *) modules;
    struct pair_set keys;
    ARRAY(struct module *) keyed; /* by the number of a key; NULL once forgotten */
    size_t held_files;
    size_t held_maps;
    struct debuginfod debuginfod;
    struct roots roots;
    pid_t last_pid;
    time_t start_time;
    struct sigaction previous_bus_action;
};

struct module *module_new(struct module_set *set, enum module_kind kind, const char *path);
void module_free(struct module *module);

/* Where to look for a companion of the file at `path`. */
struct debug_search module_debug_search(const struct module *module, const char *path);
