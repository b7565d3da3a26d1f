#include "collector/host/root.h"

#include "model/base/hash_index.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40, /* as in the kernel */
    DEPTH_LIMIT = 128,
};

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

/* What openat2 does with RESOLVE_IN_ROOT, which kernels before 5.6 and many sandboxes lack. */
struct path_walk {
    int handles[DEPTH_LIMIT]; /* from the root, which is borrowed, down */
    size_t depth;
    unsigned links;
    char path[PATH_MAX];
    char *rest; /* of `path`; NULL at its end */
};

static void climb(struct path_walk *walk, size_t depth)
{
    while (walk->depth > depth) {
        close(walk->handles[walk->depth--]);
    }
}

static bool follow_link(struct path_walk *walk)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(walk->handles[walk->depth], "", target, sizeof target);
    if (length <= 0 || ++walk->links > LINK_LIMIT) {
        return false;
    }
    size_t room = sizeof target - (size_t)length;
    if ((size_t)snprintf(target + length, room, "/%s", walk->rest ? walk->rest : "") >= room) {
        return false;
    }
    climb(walk, target[0] == '/' ? 0 : walk->depth - 1);
    walk->rest = memcpy(walk->path, target, strlen(target) + 1);
    return true;
}

static bool step(struct path_walk *walk, const char *name)
{
    if (strcmp(name, "") == 0 || strcmp(name, ".") == 0) {
        return true;
    }
    if (strcmp(name, "..") == 0) {
        climb(walk, walk->depth ? walk->depth - 1 : 0);
        return true;
    }
    if (walk->depth + 1 == DEPTH_LIMIT) {
        return false;
    }
    int handle = openat(walk->handles[walk->depth], name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (handle < 0) {
        return false;
    }
    walk->handles[++walk->depth] = handle;
    struct stat status;
    return fstat(handle, &status) == 0 && (!S_ISLNK(status.st_mode) || follow_link(walk));
}

int root_resolve(int root, const char *path)
{
    struct path_walk walk = {.handles = {root}};
    bool found = root >= 0 && (size_t)snprintf(walk.path, PATH_MAX, "%s", path) < PATH_MAX;
    for (walk.rest = walk.path; found && walk.rest;) {
        found = step(&walk, strsep(&walk.rest, "/"));
    }
    int handle = found && walk.depth > 0 ? walk.handles[walk.depth--] : -1;
    climb(&walk, 0);
    return handle;
}

int root_reopen(int handle)
{
    if (handle < 0) {
        return -1;
    }
    int descriptor = -1;
    struct stat status;
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode)) {
        char path[48];
        snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
        /* O_NONBLOCK, or the owner's lease on the file would hold us up. */
        descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    }
    close(handle);
    return descriptor;
}

int root_open(int root, const char *path)
{
    return root_reopen(root_resolve(root, path));
}
