#include "collector/host/in_root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40, /* as in the kernel */
    DEPTH_LIMIT = 128,
};

struct path_walk {
    int directories[DEPTH_LIMIT]; /* from the root, which is borrowed, down */
    size_t depth;
    unsigned links;
    char path[PATH_MAX];
    char *rest; /* of `path`; NULL at its end */
};

static bool fail(int number)
{
    errno = number;
    return false;
}

static void climb(struct path_walk *walk, size_t depth)
{
    while (walk->depth > depth) {
        close(walk->directories[walk->depth--]);
    }
}

/* `target` has PATH_MAX bytes, of which the link filled `length`. */
static bool follow_link(struct path_walk *walk, char *target, size_t length)
{
    if (++walk->links > LINK_LIMIT) {
        return fail(ELOOP);
    }
    size_t room = PATH_MAX - length;
    if ((size_t)snprintf(target + length, room, "%s%s", walk->rest ? "/" : "",
                         walk->rest ? walk->rest : "") >= room) {
        return fail(ENAMETOOLONG);
    }
    climb(walk, target[0] == '/' ? 0 : walk->depth);
    walk->rest = memcpy(walk->path, target, strlen(target) + 1);
    return true;
}

static bool descend(struct path_walk *walk, const char *name)
{
    if (walk->depth + 1 == DEPTH_LIMIT) {
        return fail(ENAMETOOLONG);
    }
    int directory =
        openat(walk->directories[walk->depth], name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0) {
        return false;
    }
    walk->directories[++walk->depth] = directory;
    return true;
}

/* Takes the next name off the path. The last is not entered, but copied to `last`. */
static bool step(struct path_walk *walk, bool follow_last, char *last)
{
    const char *name = strsep(&walk->rest, "/");
    if (strcmp(name, "") == 0 || strcmp(name, ".") == 0) {
        return true;
    }
    if (strcmp(name, "..") == 0) {
        climb(walk, walk->depth ? walk->depth - 1 : 0);
        return true;
    }
    if (walk->rest || follow_last) {
        char target[PATH_MAX];
        ssize_t length = readlinkat(walk->directories[walk->depth], name, target, sizeof target);
        if (length > 0) {
            return follow_link(walk, target, (size_t)length);
        }
    }
    if (walk->rest) {
        return descend(walk, name);
    }
    memcpy(last, name, strlen(name) + 1);
    return true;
}

int in_root_parent(int root, const char *path, bool follow_last, char name[PATH_MAX])
{
    struct path_walk walk = {.directories = {root}};
    bool found = (size_t)snprintf(walk.path, PATH_MAX, "%s", path) < PATH_MAX || fail(ENAMETOOLONG);
    memcpy(name, ".", sizeof ".");
    for (walk.rest = walk.path; found && walk.rest;) {
        found = step(&walk, follow_last, name);
    }
    int parent = found ? fcntl(walk.directories[walk.depth], F_DUPFD_CLOEXEC, 0) : -1;
    climb(&walk, 0);
    return parent;
}

int in_root_resolve(int root, const char *path)
{
    char name[PATH_MAX];
    int parent = in_root_parent(root, path, true, name);
    if (parent < 0) {
        return -1;
    }
    int handle = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    close(parent);
    return handle;
}

int reopen_if_regular(int handle)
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

int in_root_open(int root, const char *path)
{
    return reopen_if_regular(in_root_resolve(root, path));
}
