#include "collector/host/cgroup.h"

#include <fts.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Version 1's perf_event controller where it is mounted, and otherwise version 2. */
static char *find_hierarchy(void)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    char strings[4096];
    struct mntent mount;
    while (mounts && getmntent_r(mounts, &mount, strings, sizeof strings)) {
        bool controller = strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "perf_event");
        if (controller || (!found && strcmp(mount.mnt_type, "cgroup2") == 0)) {
            free(found);
            found = string_copy(mount.mnt_dir);
        }
    }
    if (mounts) {
        endmntent(mounts);
    }
    return found;
}

static bool is_cgroup(const char *path)
{
    struct statfs system;
    struct stat file;
    return statfs(path, &system) == 0 && stat(path, &file) == 0 && S_ISDIR(file.st_mode) &&
           (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

char *cgroup_find(const char *name, struct error *err)
{
    if (is_cgroup(name)) {
        return string_copy(name);
    }
    char *hierarchy = find_hierarchy();
    char *path = hierarchy && *name ? string_format("%s/%s", hierarchy, name) : NULL;
    if (!path || !is_cgroup(path)) {
        error_set(err, "there is no cgroup \"%s\"", name);
        error_remedy(err, "Give a directory under %s, or the path in /proc/PID/cgroup.",
                     hierarchy ? hierarchy : "a mounted cgroup file system");
        free(path);
        path = NULL;
    }
    free(hierarchy);
    return path;
}

void cgroup_processes(const char *directory, struct id_list *pids)
{
    char *roots[] = {(char *)directory, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree) {
        return;
    }
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (strcmp(entry->fts_name, "cgroup.procs") == 0) {
            id_list_read(pids, entry->fts_path);
        }
    }
    fts_close(tree);
}
