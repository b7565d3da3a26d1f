#include "collector/elf/locate.h"

#include "collector/host/clock.h"
#include "collector/host/in_root.h"
#include "model/base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A mapping that seems older than this was timed by another clock, as in a time namespace. */
static const uint64_t OLDEST_MAPPING_NS = 60 * SECOND_NS;

static struct build_id wanted_id(const struct mapped_file *file)
{
    return build_id_from((struct bytes){file->build_id, file->build_id_size});
}

/* A file that is rebuilt often gets the inode number that the old one has just freed. */
static bool is_other_generation(int descriptor, const struct mapped_file *file)
{
    long generation = 0;
    return file->generation && ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0 &&
           (uint32_t)generation != (uint32_t)file->generation;
}

static bool is_same_inode(int descriptor, const struct stat *status, const struct mapped_file *file)
{
    if (status->st_dev == file->device) {
        return status->st_ino == file->inode && !is_other_generation(descriptor, file);
    }
    /* On these file systems, stat and mappings report different devices, and overlayfs may keep the
     * number of the layer in the inode's top bits. */
    struct statfs system;
    return fstatfs(descriptor, &system) == 0 &&
           (system.f_type == OVERLAYFS_SUPER_MAGIC || system.f_type == BTRFS_SUPER_MAGIC) &&
           status->st_ino << 16 == file->inode << 16;
}

/* A time in the future is that of a file server's clock, and tells nothing. */
static bool is_since_mapping(struct timespec time, const struct mapped_file *file)
{
    uint64_t age_ns = clock_now_ns() - file->time_ns;
    uint64_t ago_ns = clock_read_ns(CLOCK_REALTIME) -
                      ((uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec);
    return file->time_ns && age_ns < OLDEST_MAPPING_NS && ago_ns < age_ns;
}

enum route {
    THROUGH_PROCESS,
    BY_PATH,
    BY_RECORDED_PATH, /* which may lead to a copy */
};

/* `cp -p` sets back the time of writing, but not the time of change. The latter also moves when a
 * file is deleted or renamed, which leaves a process's own link to it good. */
static bool may_be_mapped_file(int descriptor, enum route route, const struct mapped_file *file,
                               struct located_file *found)
{
    const struct stat *status = &found->status;
    if (route == BY_RECORDED_PATH) {
        found->unverified =
            file->inode && (file->inode != status->st_ino || is_other_generation(descriptor, file));
        return true;
    }
    if (!is_same_inode(descriptor, status, file)) {
        return false;
    }
    found->rewritten |=
        is_since_mapping(route == BY_PATH ? status->st_ctim : status->st_mtim, file);
    return !found->rewritten;
}

static bool is_mapped_but_not_elf(int descriptor, enum route route, const struct mapped_file *file)
{
    char magic[SELFMAG];
    struct stat status;
    return file->build_id_size == 0 && pread(descriptor, magic, SELFMAG, 0) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) != 0 && fstat(descriptor, &status) == 0 &&
           (route == BY_RECORDED_PATH || is_same_inode(descriptor, &status, file));
}

/* Closes the descriptor. The status is read after the file is mapped, so that it reflects any write
 * that the image contains. */
static bool map_if_same(int descriptor, enum route route, const struct mapped_file *file,
                        struct located_file *found)
{
    if (descriptor < 0) {
        return false;
    }
    struct build_id id = wanted_id(file);
    bool same = image_map(&found->image, fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) &&
                image_keep_if_built_as(&found->image, &id) &&
                fstat(descriptor, &found->status) == 0 &&
                (id.size || may_be_mapped_file(descriptor, route, file, found));
    found->not_elf |= !same && is_mapped_but_not_elf(descriptor, route, file);
    close(descriptor);
    if (!same) {
        image_release(&found->image);
        found->status = (struct stat){0};
    }
    return same;
}

static bool map_from_root(const struct roots *roots, uint64_t root, const struct mapped_file *file,
                          struct located_file *found)
{
    if (!map_if_same(in_root_open(roots_directory(roots, root), file->path), BY_PATH, file,
                     found)) {
        return false;
    }
    found->root = found->root ? found->root : root;
    return true;
}

/* Both reach a deleted file too. map_files needs privilege, and exe leads only to the program. */
static bool map_from_process(const struct mapped_file *file, struct located_file *found)
{
    char mapping[96];
    char program[48];
    snprintf(mapping, sizeof mapping, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid,
             file->start, file->end);
    snprintf(program, sizeof program, "/proc/%d/exe", file->pid);
    return map_if_same(reopen_if_regular(open(mapping, O_PATH | O_CLOEXEC)), THROUGH_PROCESS, file,
                       found) ||
           map_if_same(reopen_if_regular(open(program, O_PATH | O_CLOEXEC)), THROUGH_PROCESS, file,
                       found);
}

bool locate_live(struct roots *roots, const struct mapped_file *file, struct located_file *found)
{
    uint64_t root = roots_enter(roots, file->pid);
    found->root = root;
    if (root && (map_from_process(file, found) || map_from_root(roots, root, file, found))) {
        return true;
    }
    if (root != roots->own.id && map_from_root(roots, roots->own.id, file, found)) {
        return true;
    }
    /* The process is gone, so try the roots of the other targets. */
    for (size_t i = 0; !root && i < ROOT_LIMIT; i++) {
        if (map_from_root(roots, roots->others[i].id, file, found)) {
            return true;
        }
    }
    return false;
}

bool locate_in_perf_cache(const struct build_id *id, const char *member, struct image *image)
{
    const char *chosen = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    if (id->size < 2 || (!chosen && !home)) {
        return false;
    }
    struct build_id_text text = build_id_text(id);
    char *path = string_format("%s%s/.build-id/%.2s/%s/%s", chosen ? chosen : home,
                               chosen ? "" : "/.debug", text.digits, text.digits + 2, member);
    int descriptor = reopen_if_regular(open(path, O_PATH | O_CLOEXEC));
    free(path);
    return image_map(image, descriptor) && image_keep_if_built_as(image, id);
}

bool locate_recorded(const struct roots *roots, const struct mapped_file *file,
                     struct located_file *found)
{
    struct build_id id = wanted_id(file);
    found->root = roots->own.id;
    return map_if_same(in_root_open(roots->own.directory, file->path), BY_RECORDED_PATH, file,
                       found) ||
           locate_in_perf_cache(&id, "elf", &found->image);
}

bool locate_vdso(const struct mapped_file *file, bool other_kernel, struct located_file *found)
{
    struct build_id id = wanted_id(file);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (header && file->start > UINT32_MAX && (id.size > 0 || !other_kernel)) {
        size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
        if (image_copy(&found->image, (struct bytes){(const uint8_t *)header, size}) &&
            image_keep_if_built_as(&found->image, &id)) {
            return true;
        }
    }
    return locate_in_perf_cache(&id, "vdso", &found->image);
}

static uint64_t read_entry_point(pid_t pid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/auxv", pid);
    FILE *vector = fopen(path, "re");
    if (!vector) {
        return 0;
    }
    uint64_t entry = 0;
    for (Elf64_auxv_t item; fread(&item, sizeof item, 1, vector) == 1;) {
        entry = item.a_type == AT_ENTRY ? item.a_un.a_val : entry;
    }
    fclose(vector);
    return entry;
}

bool locate_entry_point(pid_t pid, char *path, struct mapped_file *file)
{
    char link[48];
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    struct stat status;
    if (length <= 0 || stat(link, &status) != 0) {
        return false;
    }
    path[length] = '\0';
    uint64_t entry = read_entry_point(pid);
    *file = (struct mapped_file){.pid = pid,
                                 .start = entry,
                                 .end = entry + 1,
                                 .path = path,
                                 .device = status.st_dev,
                                 .inode = status.st_ino};
    return entry != 0;
}
