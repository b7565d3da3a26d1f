#include "collector/elf/jit_map.h"

#include "collector/host/in_root.h"
#include "collector/host/line_reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    START_TIME_FIELD = 22, /* of /proc/PID/stat */
    CLOCK_SLACK = 2,       /* seconds that rounding can move a time */
};

struct jit_process jit_process_assume(const struct roots *roots, pid_t pid, time_t start_time)
{
    return (struct jit_process){
        .pid = pid, .start_time = start_time, .root = roots->own.id, .held = -1};
}

static struct line_reader open_process_file(pid_t pid, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return (struct line_reader){.descriptor = open(path, O_RDONLY | O_CLOEXEC),
                                .remaining = UINT64_MAX};
}

static void read_start_time(struct jit_process *process)
{
    struct line_reader reader = open_process_file(process->pid, "stat");
    if (reader.descriptor < 0) {
        return;
    }
    const char *line = line_reader_next(&reader);
    const char *field = line ? strrchr(line, ')') : NULL;
    for (int i = 2; field && i < START_TIME_FIELD; i++) {
        field = strchr(field + 1, ' ');
    }
    struct timespec uptime;
    if (field && clock_gettime(CLOCK_BOOTTIME, &uptime) == 0) {
        long since_boot = strtol(field, NULL, 10) / sysconf(_SC_CLK_TCK);
        process->start_time = time(NULL) - uptime.tv_sec + since_boot;
    }
    close(reader.descriptor);
}

/* The last of the ids is the innermost namespace's pid, and the uid that owns new files. */
static void read_status(struct jit_process *process)
{
    struct line_reader reader = open_process_file(process->pid, "status");
    if (reader.descriptor < 0) {
        return;
    }
    for (const char *line; (line = line_reader_next(&reader));) {
        const char *last = strrchr(line, '\t');
        if (last && strncmp(line, "Name:", 5) == 0) {
            snprintf(process->command, sizeof process->command, "%s", last + 1);
        } else if (last && strncmp(line, "Uid:", 4) == 0) {
            process->owner = (uid_t)strtoul(last, NULL, 10);
            process->knows_owner = true;
        } else if (last && strncmp(line, "NStgid:", 7) == 0) {
            process->pid = (pid_t)strtol(last, NULL, 10);
        }
    }
    close(reader.descriptor);
}

void jit_process_inspect(struct jit_process *process, struct roots *roots)
{
    uint64_t root = roots_enter(roots, process->pid);
    if (root) {
        process->root = root;
        read_start_time(process);
        read_status(process);
    }
}

void jit_process_release(struct jit_process *process)
{
    if (process->pid && process->held >= 0) {
        close(process->held);
    }
    *process = (struct jit_process){0};
}

/* Anyone can write to /tmp. A hard link there could have been planted to expose another user's
 * file. */
static const char *find_fault(const struct jit_process *process, int handle)
{
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0) {
        return "is missing";
    }
    if (S_ISLNK(status.st_mode) || (S_ISREG(status.st_mode) && status.st_nlink > 1)) {
        return "is a link, which is not followed";
    }
    if (!S_ISREG(status.st_mode)) {
        return "is not a regular file";
    }
    if (status.st_uid != 0 &&
        status.st_uid != (process->knows_owner ? process->owner : geteuid())) {
        return "belongs to another user";
    }
    return status.st_mtime + CLOCK_SLACK < process->start_time ? "is older than the process" : NULL;
}

int jit_map_open(const struct jit_process *process, const struct roots *roots, const char **fault)
{
    int handle = -1;
    int directory = in_root_resolve(roots_directory(roots, process->root), "/tmp");
    if (directory >= 0) {
        char name[32];
        snprintf(name, sizeof name, "perf-%d.map", process->pid);
        handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        close(directory);
    }
    if (handle < 0 && process->held >= 0) {
        handle = fcntl(process->held, F_DUPFD_CLOEXEC, 0);
    }
    *fault = find_fault(process, handle);
    if (*fault) {
        if (handle >= 0) {
            close(handle);
        }
        return -1;
    }
    int descriptor = reopen_if_regular(handle);
    *fault = descriptor < 0 ? "may not be read" : NULL;
    return descriptor;
}
