#include "collector/names/jit_map.h"

#include "collector/names/line_reader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAP_SIZE_LIMIT ((uint64_t)1 << 30)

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

/* Anyone can write to /tmp. A second link could be one that was planted to another's file. */
static bool is_written_by(const struct jit_process *process, int handle)
{
    struct stat status;
    if (fstat(handle, &status) != 0 || status.st_nlink > 1 ||
        status.st_mtime + CLOCK_SLACK < process->start_time) {
        return false;
    }
    return status.st_uid == 0 ||
           status.st_uid == (process->knows_owner ? process->owner : geteuid());
}

int jit_map_open(const struct jit_process *process, const struct roots *roots)
{
    int handle = -1;
    int directory = root_resolve(roots_directory(roots, process->root), "/tmp");
    if (directory >= 0) {
        char name[32];
        snprintf(name, sizeof name, "perf-%d.map", process->pid);
        handle = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        close(directory);
    }
    if (handle < 0 && process->held >= 0) {
        handle = fcntl(process->held, F_DUPFD_CLOEXEC, 0);
    }
    if (handle >= 0 && !is_written_by(process, handle)) {
        close(handle);
        return -1;
    }
    return root_reopen(handle);
}

void jit_map_read(int descriptor, struct lookup *lookup)
{
    struct line_reader reader = {.descriptor = descriptor, .remaining = MAP_SIZE_LIMIT};
    struct text *symbols = memory_new(lookup->count, sizeof *symbols);
    for (char *line; (line = line_reader_next(&reader));) {
        uint64_t start = 0;
        uint64_t size = 0;
        if (!line_take_hex(&line, &start) || !line_take_hex(&line, &size)) {
            continue;
        }
        for (size_t i = naming_first_from(lookup->namings, lookup->count, start);
             i < lookup->count && lookup->namings[i].address - start < size; i++) {
            text_truncate(&symbols[i], 0);
            text_add_string(&symbols[i], line);
        }
    }
    for (size_t i = 0; i < lookup->count; i++) {
        lookup_set_function(lookup, i, text_string(&symbols[i]));
        text_release(&symbols[i]);
    }
    free(symbols);
}
