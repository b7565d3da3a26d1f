/* Reaches a kernel file system that is not mounted, without changing anybody's mounts. */
#pragma once

/* Mounts "tracefs", or "sysfs" as the caller's network namespace has it, in a mount namespace that
 * ends at once. Returns its root directory, open, which keeps it alive; or -1, with errno set. */
int private_mount(const char *type);
