#include "collector/host/root.h"

#include "model/base/hash_index.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct process_paths {
    char root[48];
    char mounts[48];
};

static struct process_paths process_paths(pid_t pid)
{
    struct process_paths paths;
    snprintf(paths.root, sizeof paths.root, "/proc/%d/root", pid);
    snprintf(paths.mounts, sizeof paths.mounts, "/proc/%d/ns/mnt", pid);
    return paths;
}

static uint64_t identify(const char *root_path, const char *mounts_path)
{
    struct stat root;
    struct stat mounts;
    if (stat(root_path, &root) != 0 || stat(mounts_path, &mounts) != 0) {
        return 0;
    }
    return hash_pair(hash_pair(root.st_dev, root.st_ino), mounts.st_ino) | 1;
}

static void release_root(struct root *root)
{
    if (root->id && root->directory >= 0) {
        close(root->directory);
    }
    if (root->id && root->mounts >= 0) {
        close(root->mounts);
    }
    *root = (struct root){0};
}

void roots_init(struct roots *roots)
{
    *roots = (struct roots){0};
    roots->own = (struct root){.id = identify("/", "/proc/self/ns/mnt") | 1,
                               .directory = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC),
                               .mounts = -1};
}

void roots_release(struct roots *roots)
{
    release_root(&roots->own);
    for (size_t i = 0; i < ROOT_LIMIT; i++) {
        release_root(&roots->others[i]);
    }
}

uint64_t roots_enter(struct roots *roots, pid_t pid)
{
    struct process_paths paths = process_paths(pid);
    uint64_t id = identify(paths.root, paths.mounts);
    if (id == 0 || id == roots->own.id) {
        return id;
    }
    struct root *oldest = roots->others;
    for (struct root *root = roots->others; root < roots->others + ROOT_LIMIT; root++) {
        if (root->id == id) {
            root->used = ++roots->clock;
            return id;
        }
        oldest = root->used < oldest->used ? root : oldest;
    }
    release_root(oldest);
    *oldest = (struct root){.id = id,
                            .used = ++roots->clock,
                            .directory = open(paths.root, O_PATH | O_DIRECTORY | O_CLOEXEC),
                            .mounts = open(paths.mounts, O_RDONLY | O_CLOEXEC)};
    if (oldest->directory < 0) {
        release_root(oldest);
    }
    return oldest->id;
}

void roots_keep_only(struct roots *roots, const pid_t *pids, size_t count)
{
    uint64_t before = roots->clock;
    for (size_t i = 0; before > 0 && i < count; i++) {
        roots_enter(roots, pids[i]);
    }
    for (size_t i = 0; i < ROOT_LIMIT; i++) {
        if (roots->others[i].used <= before) {
            release_root(&roots->others[i]);
        }
    }
}

int roots_directory(const struct roots *roots, uint64_t id)
{
    if (id == roots->own.id) {
        return roots->own.directory;
    }
    for (size_t i = 0; id && i < ROOT_LIMIT; i++) {
        if (roots->others[i].id == id) {
            return roots->others[i].directory;
        }
    }
    return -1;
}
