#include "collector/host/procfs.h"

#include "collector/host/clock.h"
#include "model/base/pair_set.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

bool id_list_has(const struct id_list *list, pid_t id)
{
    for (size_t i = 0; i < list->ids.count; i++) {
        if (list->ids.items[i] == id) {
            return true;
        }
    }
    return false;
}

void id_list_read(struct id_list *list, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return;
    }
    for (char word[16]; fscanf(file, "%15s", word) == 1;) {
        ARRAY_PUSH(list->ids, (pid_t)strtol(word, NULL, 10));
    }
    fclose(file);
}

void id_list_release(struct id_list *list)
{
    free(list->ids.items);
    *list = (struct id_list){0};
}

static void list_numbered_entries(const char *path, struct id_list *list)
{
    DIR *directory = opendir(path);
    if (!directory) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (isdigit((unsigned char)entry->d_name[0])) {
            ARRAY_PUSH(list->ids, (pid_t)strtol(entry->d_name, NULL, 10));
        }
    }
    closedir(directory);
}

void procfs_processes(struct id_list *pids)
{
    list_numbered_entries("/proc", pids);
}

void procfs_threads(pid_t pid, struct id_list *tids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    list_numbered_entries(path, tids);
}

void procfs_children_of_thread(pid_t pid, pid_t tid, struct id_list *pids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, tid);
    size_t first = pids->ids.count;
    id_list_read(pids, path);
    for (size_t i = first; i < pids->ids.count; i++) {
        if (pids->ids.items[i] == getpid()) {
            pids->ids.items[i] = pids->ids.items[--pids->ids.count];
        }
    }
}

/* For a kernel without CONFIG_PROC_CHILDREN. */
static void search_for_children(pid_t pid, struct id_list *pids)
{
    struct id_list all = {0};
    procfs_processes(&all);
    for (size_t i = 0; i < all.ids.count; i++) {
        struct process_usage usage;
        if (all.ids.items[i] != getpid() && procfs_usage(all.ids.items[i], &usage) &&
            usage.parent == pid) {
            ARRAY_PUSH(pids->ids, all.ids.items[i]);
        }
    }
    id_list_release(&all);
}

void procfs_children(pid_t pid, struct id_list *pids)
{
    if (access("/proc/thread-self/children", F_OK) != 0) {
        search_for_children(pid, pids);
        return;
    }
    struct id_list tids = {0};
    procfs_threads(pid, &tids);
    for (size_t i = 0; i < tids.ids.count; i++) {
        procfs_children_of_thread(pid, tids.ids.items[i], pids);
    }
    id_list_release(&tids);
}

void procfs_add_descendants(struct id_list *pids)
{
    struct pair_set listed = {0};
    struct id_list children = {0};
    for (size_t i = 0; i < pids->ids.count; i++) {
        pair_set_add(&listed, (uint32_t)pids->ids.items[i], 0);
    }
    for (size_t i = 0; i < pids->ids.count; i++) {
        children.ids.count = 0;
        procfs_children(pids->ids.items[i], &children);
        for (size_t j = 0; j < children.ids.count; j++) {
            size_t known = listed.pairs.count;
            if (pair_set_add(&listed, (uint32_t)children.ids.items[j], 0) == known) {
                ARRAY_PUSH(pids->ids, children.ids.items[j]);
            }
        }
    }
    id_list_release(&children);
    pair_set_release(&listed);
}

static bool read_start(const char *path, char *contents, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    ssize_t length = read(descriptor, contents, size - 1);
    close(descriptor);
    contents[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* What follows "\nKEY:\t", or "". */
static const char *status_field(const char *contents, const char *key)
{
    char lead[32];
    int length = snprintf(lead, sizeof lead, "\n%s:\t", key);
    const char *found = strstr(contents, lead);
    return found ? found + length : "";
}

bool procfs_status(pid_t tid, struct thread_status *status)
{
    char path[64];
    char contents[1024];
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    if (!read_start(path, contents, sizeof contents)) {
        return false;
    }
    status->state = *status_field(contents, "State");
    status->pid = (pid_t)strtol(status_field(contents, "Tgid"), NULL, 10);
    status->user = (uid_t)strtoul(status_field(contents, "Uid"), NULL, 10);

    /* The name in "status" is escaped; this one is as the thread set it. */
    snprintf(path, sizeof path, "/proc/%d/comm", tid);
    if (!read_start(path, status->name, sizeof status->name)) {
        return false;
    }
    status->name[strlen(status->name) - (*status->name ? 1 : 0)] = '\0';
    return true;
}

/* Columns of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_USER = 14,
    STAT_REAPED_USER = 16,
    STAT_REAPED_SYSTEM = 17,
    STAT_THREADS = 20,
    STAT_BIRTH = 22,
    FLAG_EXITING = 4, /* PF_EXITING */
};

bool procfs_usage(pid_t pid, struct process_usage *usage)
{
    char path[64];
    char contents[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    /* The name may hold anything, and ends at the last bracket. The state's letter follows. */
    char *at = read_start(path, contents, sizeof contents) ? strrchr(contents, ')') : NULL;
    clockid_t clock = 0;
    if (!at || strlen(at) < strlen(") R") || clock_getcpuclockid(pid, &clock) != 0) {
        return false;
    }
    at += strlen(") R");
    uint64_t columns[STAT_BIRTH + 1] = {0};
    for (int i = STAT_PARENT; i <= STAT_BIRTH; i++) {
        columns[i] = strtoull(at, &at, 10);
    }
    uint64_t tick_ns = SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK);
    *usage = (struct process_usage){
        .parent = (pid_t)columns[STAT_PARENT],
        .birth = columns[STAT_BIRTH],
        .threads = columns[STAT_THREADS],
        .exiting = columns[STAT_FLAGS] & FLAG_EXITING,
        .clock = clock,
        .own = {clock_read_ns(clock), columns[STAT_USER] * tick_ns},
        .reaped = {(columns[STAT_REAPED_USER] + columns[STAT_REAPED_SYSTEM]) * tick_ns,
                   columns[STAT_REAPED_USER] * tick_ns},
    };
    return true;
}

/* "start-end rwxp offset major:minor inode   path" */
static bool parse_executable_mapping(char *line, struct mapped_file *file)
{
    char *at = line;
    file->start = strtoull(at, &at, 16);
    if (*at != '-') {
        return false;
    }
    file->end = strtoull(at + 1, &at, 16);
    if (strlen(at) < 6 || at[3] != 'x') {
        return false;
    }
    file->offset = strtoull(at + 6, &at, 16);
    unsigned major_number = (unsigned)strtoul(at, &at, 16);
    if (*at != ':') {
        return false;
    }
    file->device = makedev(major_number, (unsigned)strtoul(at + 1, &at, 16));
    file->inode = strtoull(at, &at, 10);
    at[strcspn(at, "\n")] = '\0';
    file->path = at + strspn(at, " ");
    return true;
}

void procfs_mappings(pid_t pid, pid_t tid, void (*visit)(void *context, const struct mapped_file *),
                     void *context)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/maps", pid, tid);
    FILE *maps = fopen(path, "re");
    if (!maps) {
        return;
    }
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, maps) > 0) {
        struct mapped_file file = {.pid = pid};
        if (parse_executable_mapping(line, &file)) {
            visit(context, &file);
        }
    }
    free(line);
    fclose(maps);
}

size_t procfs_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    ssize_t got = pread(descriptor, bytes, size, (off_t)address);
    close(descriptor);
    return got > 0 ? (size_t)got : 0;
}

long procfs_kernel_setting(const char *name, long fallback)
{
    char path[128];
    char contents[32];
    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
    return read_start(path, contents, sizeof contents) ? strtol(contents, NULL, 10) : fallback;
}

uint64_t procfs_own_status(const char *key, int base)
{
    char contents[8192];
    if (!read_start("/proc/self/status", contents, sizeof contents)) {
        return 0;
    }
    return strtoull(status_field(contents, key), NULL, base);
}

bool procfs_is_of_our_namespace(void)
{
    /* NSpid has our pid in the namespace of /proc, and then in each one below that. The /proc of
     * a namespace that we are not in has no "self". */
    char contents[8192];
    if (!read_start("/proc/self/status", contents, sizeof contents)) {
        return false;
    }
    const char *pids = status_field(contents, "NSpid");
    return pids[strcspn(pids, "\t\n")] != '\t';
}

int64_t procfs_monotonic_offset_ns(void)
{
    /* "monotonic SECONDS NANOSECONDS" is the first line. */
    char contents[128];
    if (!read_start("/proc/self/timens_offsets", contents, sizeof contents)) {
        return 0;
    }
    char *rest = contents + strcspn(contents, " ");
    int64_t seconds = strtoll(rest, &rest, 10);
    return seconds * (int64_t)SECOND_NS + strtoll(rest, NULL, 10);
}

bool procfs_in_first_namespace(const char *kind)
{
    /* The kernel gives its first namespaces fixed inode numbers, from this one up. */
    const ino_t first_fixed_inode = 0xeffffff0;
    const ino_t first_dynamic_inode = 0xf0000000;
    char path[64];
    struct stat found;
    snprintf(path, sizeof path, "/proc/self/ns/%s", kind);
    return stat(path, &found) != 0 ||
           (found.st_ino >= first_fixed_inode && found.st_ino < first_dynamic_inode);
}
