/* Opens a path as if a directory were the root: a target's root, or a saved copy of a host. Neither
 * is trusted, so no link and no ".." can lead out of it. This is what openat2 does with
 * RESOLVE_IN_ROOT, which kernels before 5.6 and many sandboxes lack.
 *
 * Each function returns a descriptor that its caller closes, or -1. `root` may be -1. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* The directory that holds the path's last name, which goes to `name`, for a call such as openat.
 * With `follow_last`, that name is not a link. Sets errno on failure. */
int in_root_parent(int root, const char *path, bool follow_last, char name[PATH_MAX]);
/* An O_PATH descriptor of whatever the path names. */
int in_root_resolve(int root, const char *path);
/* A descriptor to read from, if the path names a regular file. Nothing else is ever opened. */
int in_root_open(int root, const char *path);

/* Closes an O_PATH descriptor, or -1, and gives one to read from if it was a regular file's. */
int reopen_if_regular(int handle);
