#include "collector/elf/module_set.h"

#include "model/base/pair_set.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define DELETED " (deleted)"

enum {
    HELD_MAP_LIMIT = 64,
};

enum key_kind {
    KEY_MAPPING, /* what a record says of a file */
    KEY_FILE,    /* what stat says of it */
    KEY_PROCESS,
    KEY_PROCESS_CODE, /* the ids of a process's anonymous module, and of another module */
};

/* How the kernel's names for memory without a file begin. */
static const char *const ANONYMOUS_PREFIXES[] = {
    "//anon", "[anon", "[heap]", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV",
};

struct module_set {
    enum module_source source;
    bool other_kernel;
    ARRAY(struct module *) modules;
    ARRAY(uint32_t) free_ids; /* of modules that were let go, which have no path */
    struct pair_set keys;
    ARRAY(struct module *) keyed; /* by the number of a key; NULL once forgotten */
    size_t held_files;
    size_t held_maps;
    struct roots roots;
    pid_t last_pid;
    time_t start_time;
    struct sigaction previous_bus_action;
};

struct module_set *module_set_new(enum module_source source)
{
    struct module_set *set = memory_new(1, sizeof *set);
    set->source = source;
    set->start_time = source == MODULES_LIVE ? time(NULL) : 0;
    roots_init(&set->roots);
    image_guard_begin(&set->previous_bus_action);
    return set;
}

void module_set_free(struct module_set *set)
{
    if (!set) {
        return;
    }
    for (size_t i = 0; i < set->modules.count; i++) {
        module_release(set->modules.items[i]);
        free(set->modules.items[i]);
    }
    image_guard_end(&set->previous_bus_action);
    roots_release(&set->roots);
    pair_set_release(&set->keys);
    free(set->keyed.items);
    free(set->free_ids.items);
    free(set->modules.items);
    free(set);
}

struct module *module_set_get(const struct module_set *set, uint32_t id)
{
    return set->modules.items[id];
}

void module_set_mark_other_kernel(struct module_set *set)
{
    set->other_kernel = true;
}

bool module_set_is_full(const struct module_set *set)
{
    return set->held_files == HELD_FILE_LIMIT;
}

static struct module *add_module(struct module_set *set, enum module_kind kind, const char *path)
{
    if (set->free_ids.count == 0) {
        ARRAY_PUSH(set->free_ids, (uint32_t)set->modules.count);
        ARRAY_PUSH(set->modules, memory_new(1, sizeof(struct module)));
    }
    uint32_t id = set->free_ids.items[--set->free_ids.count];
    struct module *module = set->modules.items[id];
    *module = (struct module){.id = id,
                              .kind = kind,
                              .source = set->source,
                              .roots = &set->roots,
                              .path = string_copy(path)};
    return module;
}

static struct module *find_by_key(const struct module_set *set, enum key_kind kind, uint64_t key)
{
    uint32_t id = 0;
    return pair_set_find(&set->keys, kind, key, &id) ? set->keyed.items[id] : NULL;
}

static void set_key(struct module_set *set, enum key_kind kind, uint64_t key, struct module *module)
{
    uint32_t id = pair_set_add(&set->keys, kind, key);
    if (id == set->keyed.count) {
        ARRAY_PUSH(set->keyed, module);
    }
    set->keyed.items[id] = module;
}

size_t module_set_count(const struct module_set *set)
{
    return set->modules.count;
}

static void keep_keys(struct module_set *set, const bool *used)
{
    struct pair_set keys = set->keys;
    size_t count = set->keyed.count;
    set->keys = (struct pair_set){0};
    set->keyed.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct module *module = set->keyed.items[i];
        struct pair key = keys.pairs.items[i];
        if (module && used[module->id] &&
            (key.first != KEY_PROCESS_CODE || used[(uint32_t)key.second])) {
            set_key(set, (enum key_kind)key.first, key.second, module);
        }
    }
    pair_set_release(&keys);
}

void module_set_keep_only(struct module_set *set, const bool *used)
{
    keep_keys(set, used);
    for (uint32_t id = 0; id < set->modules.count; id++) {
        struct module *module = set->modules.items[id];
        if (!used[id] && module->path) {
            set->held_files -= module->kind == MODULE_FILE && module->file.image.start;
            set->held_maps -= module->process == module && module->jit.held >= 0;
            module_release(module);
            *module = (struct module){.id = id, .roots = &set->roots};
            ARRAY_PUSH(set->free_ids, id);
        }
    }
}

void module_set_keep_roots_of(struct module_set *set, const pid_t *pids, size_t count)
{
    set->last_pid = 0;
    roots_keep_only(&set->roots, pids, count);
}

void module_set_end_process(struct module_set *set, pid_t pid)
{
    set->last_pid = 0; /* the next program may run in another root */
    struct module *module = find_by_key(set, KEY_PROCESS, (uint64_t)pid);
    if (module) {
        module->live_pid = 0;
        set_key(set, KEY_PROCESS, (uint64_t)pid, NULL);
    }
}

static struct module *open_anonymous(struct module_set *set, pid_t pid)
{
    struct module *module = find_by_key(set, KEY_PROCESS, (uint64_t)pid);
    if (module) {
        return module;
    }
    module = add_module(set, MODULE_ANONYMOUS, "[anonymous]");
    set_key(set, KEY_PROCESS, (uint64_t)pid, module);
    module->process = module;
    module->jit = jit_process_assume(&set->roots, pid, set->start_time);
    if (set->source == MODULES_LIVE) {
        module->live_pid = pid;
        jit_process_inspect(&module->jit, &set->roots);
    }
    if (set->source == MODULES_LIVE && set->held_maps < HELD_MAP_LIMIT) {
        const char *ignored;
        module->jit.held = jit_map_open(&module->jit, &set->roots, &ignored);
        set->held_maps += module->jit.held >= 0;
    }
    return module;
}

/* The process's own module for the code of `origin`, which has no ELF. */
static struct module *open_for_process(struct module_set *set, pid_t pid,
                                       const struct module *origin)
{
    struct module *process = open_anonymous(set, pid);
    uint64_t key = (uint64_t)process->id << 32 | origin->id;
    struct module *module = find_by_key(set, KEY_PROCESS_CODE, key);
    if (!module) {
        module = add_module(set, origin->kind, origin->path);
        module->process = process;
        module->deleted = origin->deleted;
        set_key(set, KEY_PROCESS_CODE, key, module);
    }
    return module;
}

struct module *module_set_inherit(struct module_set *set, pid_t pid, const struct module *code)
{
    struct module *module = open_for_process(set, pid, code);
    module->inherited_from = code;
    module->last_pid = set->source == MODULES_LIVE ? pid : 0;
    return module;
}

/* A file that cannot be opened may still show its first bytes in the process. */
static bool starts_unlike_elf(struct module *module, const struct mapped_file *file)
{
    char magic[SELFMAG];
    return file->offset == 0 && module_read(module, file->start, magic, SELFMAG) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) != 0;
}

/* A file that we have no ELF for may hold generated code, which the process's perf map names. It is
 * unwound as such only if it is known not to be ELF: a library need not keep frame pointers. */
static struct module *open_without_elf(struct module_set *set, const struct mapped_file *file,
                                       const struct module *shared)
{
    struct module *module = open_for_process(set, file->pid, shared);
    if (shared->file.not_elf || starts_unlike_elf(module, file)) {
        module->kind = MODULE_ANONYMOUS;
    }
    return module;
}

static uint64_t mapping_key(const struct mapped_file *file)
{
    uint64_t identity = file->build_id_size
                            ? hash_bytes(file->build_id, file->build_id_size)
                            : hash_pair(hash_pair(file->device, file->inode), file->generation);
    return hash_pair(identity, hash_bytes(file->path, strlen(file->path)));
}

static uint64_t file_key(const struct stat *status)
{
    uint64_t written =
        hash_pair((uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec);
    return hash_pair(hash_pair(status->st_dev, status->st_ino),
                     hash_pair((uint64_t)status->st_size, written));
}

static struct module *open_kernel_page(struct module_set *set, const struct mapped_file *file)
{
    uint64_t key = hash_pair(mapping_key(file), file->start > UINT32_MAX);
    struct module *module = find_by_key(set, KEY_MAPPING, key);
    if (!module) {
        module = add_module(set, MODULE_KERNEL_PAGE, file->path);
        set_key(set, KEY_MAPPING, key, module);
        if (strcmp(file->path, "[vdso]") == 0) {
            locate_vdso(file, set->other_kernel, &module->file);
        }
    }
    return module;
}

/* Whether the path still leads to the file that the module holds, by one stat. An inode can be
 * written anew between two runs of a program, and on btrfs, whose devices differ, its number is not
 * even unique. */
static bool is_unchanged(const struct module *module, const struct mapped_file *file)
{
    struct stat status;
    int root = roots_directory(module->roots, module->file.root);
    return module->file.image.start && root >= 0 &&
           fstatat(root, file->path + 1, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           file_key(&status) == file_key(&module->file.status) &&
           (file->build_id_size || status.st_dev == file->device);
}

static struct module *module_of_file(struct module_set *set, const struct mapped_file *file,
                                     struct located_file *found)
{
    bool stamped = found->status.st_ino != 0;
    struct module *module = stamped ? find_by_key(set, KEY_FILE, file_key(&found->status)) : NULL;
    if (module && module->file.image.fingerprint == found->image.fingerprint) {
        image_release(&found->image);
        return module;
    }
    module = add_module(set, MODULE_FILE, file->path);
    module->file = *found;
    set->held_files++;
    set_key(set, KEY_FILE, file_key(&found->status), module);
    return module;
}

static bool locate(struct module_set *set, const struct mapped_file *file,
                   struct located_file *found)
{
    if (module_set_is_full(set)) {
        return false;
    }
    return set->source == MODULES_LIVE ? locate_live(&set->roots, file, found)
                                       : locate_recorded(&set->roots, file, found);
}

static struct module *open_file(struct module_set *set, const struct mapped_file *file,
                                bool deleted)
{
    uint64_t key = mapping_key(file);
    struct module *module = find_by_key(set, KEY_MAPPING, key);
    if (module && (set->source == MODULES_RECORDED || is_unchanged(module, file))) {
        return module;
    }
    struct located_file found = {0};
    if (locate(set, file, &found)) {
        module = module_of_file(set, file, &found);
    } else if (!module && strncmp(file->path, "/memfd:", 7) == 0) {
        /* Not ELF: a runtime maps its compiled code twice, to write it and to run it. */
        return open_anonymous(set, file->pid);
    } else if (!module || (found.rewritten && !module->file.rewritten)) {
        module = add_module(set, MODULE_FILE, file->path);
        module->file.rewritten = found.rewritten;
        module->file.not_elf = found.not_elf;
        module->deleted = deleted;
    }
    set_key(set, KEY_MAPPING, key, module);
    return module;
}

static bool is_anonymous(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(ANONYMOUS_PREFIXES); i++) {
        if (strncmp(path, ANONYMOUS_PREFIXES[i], strlen(ANONYMOUS_PREFIXES[i])) == 0) {
            return true;
        }
    }
    return path[0] == '\0';
}

static struct module *open_mapping(struct module_set *set, const struct mapped_file *file)
{
    if (is_anonymous(file->path)) {
        return open_anonymous(set, file->pid);
    }
    if (file->path[0] == '[') {
        return open_kernel_page(set, file);
    }
    char *path = string_copy(file->path);
    size_t length = strlen(path);
    bool deleted =
        length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0;
    if (deleted) {
        path[length - strlen(DELETED)] = '\0';
    }
    struct mapped_file named = *file;
    named.path = path;
    struct module *module = open_file(set, &named, deleted);
    free(path);
    bool was_elf = module->file.image.start || module->file.rewritten || file->build_id_size > 0;
    return was_elf || module->process ? module : open_without_elf(set, file, module);
}

struct module *module_set_open(struct module_set *set, const struct mapped_file *file)
{
    if (set->source == MODULES_RECORDED) {
        return open_mapping(set, file);
    }
    /* Hold the process's root now: its children may exit before their mappings reach us. */
    if (file->pid != set->last_pid) {
        set->last_pid = file->pid;
        roots_enter(&set->roots, file->pid);
    }
    struct module *module = open_mapping(set, file);
    module->last_pid = file->pid;
    return module;
}

struct module *module_set_open_stored(struct module_set *set, const char *path,
                                      const struct build_id *id)
{
    /* The start tells a 64-bit process's vDSO from the others. */
    const struct mapped_file file = {
        .start = (uint64_t)1 << 46, .path = path, .build_id = id->bytes, .build_id_size = id->size};
    return open_mapping(set, &file);
}
