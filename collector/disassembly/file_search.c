#include "collector/disassembly/file_search.h"

#include "collector/host/clock.h"
#include "collector/host/in_root.h"
#include "model/base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SOURCE_SIZE_LIMIT = 64 << 20
};

struct paths {
    ARRAY(char *) list;
};

bool file_search_check(const struct file_search *search, struct error *err)
{
    for (const char *const *directory = search->directories; *directory; directory++) {
        int handle = open(*directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (handle < 0) {
            error_from_errno(err, "cannot look in %s", *directory);
            return error_remedy(err, "--source takes a directory.");
        }
        close(handle);
    }
    return true;
}

/* In each directory, the path less ever more of its leading parts, so that the longest fit wins. */
static struct paths paths_in_directories(const struct file_search *search, const char *path)
{
    struct paths paths = {0};
    for (const char *tail = path; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        for (const char *const *directory = search->directories; *directory; directory++) {
            char *joined = string_format("%s/%s", *directory, tail);
            char *real = realpath(joined, NULL);
            if (real) {
                ARRAY_PUSH(paths.list, real);
            }
            free(joined);
        }
    }
    return paths;
}

static void paths_release(struct paths *paths)
{
    for (size_t i = 0; i < paths->list.count; i++) {
        free(paths->list.items[i]);
    }
    free(paths->list.items);
}

static uint64_t written_ns(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * SECOND_NS + (uint64_t)status->st_mtim.tv_nsec;
}

static struct module *open_program(struct file_search *search, const char *path,
                                   const struct build_id *id)
{
    struct module *module = module_set_open_stored(search->modules, path, id);
    return module_elf(module) ? module : NULL;
}

static struct module *open_elsewhere(struct file_search *search, const char *path,
                                     const struct build_id *id)
{
    struct module *module = NULL;
    struct paths paths = paths_in_directories(search, path);
    for (size_t i = 0; !module && i < paths.list.count; i++) {
        module = open_program(search, paths.list.items[i], id);
    }
    paths_release(&paths);
    char *cached = module ? NULL : debuginfod_fetch_program(&search->debuginfod, id);
    module = cached ? open_program(search, cached, id) : module;
    free(cached);
    return module;
}

bool file_search_program(struct file_search *search, struct wanted_file wanted,
                         struct found_program *found, struct error *err)
{
    search->modules = search->modules ? search->modules : module_set_new(MODULES_RECORDED);
    struct build_id id = build_id_parse(wanted.build_id);
    *found = (struct found_program){.module = open_program(search, wanted.path, &id)};
    if (found->module) {
        found->built_unix_ns = written_ns(&found->module->file.status);
    } else if (id.size > 0) {
        found->module = open_elsewhere(search, wanted.path, &id);
    }
    if (id.size == 0 && search->recorded_unix_ns &&
        found->built_unix_ns > search->recorded_unix_ns) {
        error_set(err, "%s has changed since it was recorded, and has no build id", wanted.path);
        return error_remedy(err, "Record it again.");
    }
    if (found->module) {
        return true;
    }
    if (access(wanted.path, R_OK) == 0) {
        error_set(err, "%s has changed since it was recorded: its build id is no longer %s",
                  wanted.path, wanted.build_id);
    } else {
        error_from_errno(err, "cannot read %s", wanted.path);
    }
    return error_remedy(
        err,
        "Name a directory that has the recorded build with --source DIR, or set DEBUGINFOD_URLS.");
}

/* Closes the descriptor, which may be -1. */
static bool read_source(int descriptor, struct text *source, uint64_t *written)
{
    struct stat status;
    bool fits =
        descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_size <= SOURCE_SIZE_LIMIT;
    if (fits) {
        char *bytes = memory_new((size_t)status.st_size + 1, 1);
        fits = pread(descriptor, bytes, (size_t)status.st_size, 0) == status.st_size;
        text_add(source, bytes, fits ? (size_t)status.st_size : 0);
        *written = written_ns(&status);
        free(bytes);
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return fits;
}

static int open_regular(const char *path)
{
    return reopen_if_regular(open(path, O_PATH | O_CLOEXEC));
}

/* A copy or a checkout has a new time whatever it holds, so the user's word is taken for it. */
static bool read_from_directories(const struct file_search *search, const char *path,
                                  uint64_t since_ns, struct text *source, struct error *caveat)
{
    struct paths paths = paths_in_directories(search, path);
    bool found = false;
    for (size_t i = 0; !found && i < paths.list.count; i++) {
        uint64_t written = 0;
        found = read_source(open_regular(paths.list.items[i]), source, &written);
        if (found && since_ns && written > since_ns) {
            error_set(caveat,
                      "%s is newer than the code that ran: if its text has changed, the lines "
                      "shown are wrong",
                      paths.list.items[i]);
        }
    }
    paths_release(&paths);
    return found;
}

bool file_search_source(struct file_search *search, struct wanted_file wanted,
                        uint64_t built_unix_ns, struct text *source, struct error *err)
{
    *err = (struct error){0};
    uint64_t since_ns = built_unix_ns ? built_unix_ns : search->recorded_unix_ns;
    if (read_from_directories(search, wanted.path, since_ns, source, err)) {
        return true;
    }
    uint64_t written = 0;
    bool exists = read_source(open_regular(wanted.path), source, &written);
    if (exists && (!since_ns || written <= since_ns)) {
        return true;
    }
    text_truncate(source, 0);
    struct build_id id = build_id_parse(wanted.build_id);
    if (read_source(debuginfod_open_source(&search->debuginfod, &id, wanted.path), source,
                    &written)) {
        return true;
    }
    if (exists) {
        error_set(err, "%s has changed since %s, so its text is not shown", wanted.path,
                  built_unix_ns ? "the program was built" : "the recording");
    } else {
        error_set(err, "the source file %s was not found", wanted.path);
    }
    return error_remedy(err, "Name a directory that has the same text with --source DIR.");
}

void file_search_release(struct file_search *search)
{
    module_set_free(search->modules);
    debuginfod_release(&search->debuginfod);
}
