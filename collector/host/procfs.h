/* What /proc says of running processes. One that is gone, or hidden from us, yields nothing. */
#pragma once

#include "collector/host/mapped_file.h"
#include "model/base/memory.h"

enum {
    THREAD_NAME_SIZE = 64
};

struct id_list {
    ARRAY(pid_t) ids;
};

struct thread_status {
    char name[THREAD_NAME_SIZE];
    char state; /* 'R' runnable, 'Z' and 'X' dead, others asleep or stopped */
    pid_t pid;
    uid_t user;
};

/* In nanoseconds. The kernel times `total` exactly, and splits off `user` by its ticks. */
struct cpu_time {
    uint64_t total;
    uint64_t user;
};

struct process_usage {
    pid_t parent;
    uint64_t birth; /* tells the process from a later one with its pid */
    size_t threads;
    bool exiting;           /* its first thread is ending, or has ended */
    clockid_t clock;        /* reads `own.total` */
    struct cpu_time own;    /* of its threads, past and present */
    struct cpu_time reaped; /* of the descendants that were waited for, to 10 ms */
};

bool id_list_has(const struct id_list *list, pid_t id);
/* Appends the numbers in a file such as cgroup.procs. */
void id_list_read(struct id_list *list, const char *path);
void id_list_release(struct id_list *list);

/* These append. */
void procfs_processes(struct id_list *pids);
void procfs_threads(pid_t pid, struct id_list *tids);
/* Those of any of its threads, which takes a read for each. This process is never among them. */
void procfs_children(pid_t pid, struct id_list *pids);
void procfs_children_of_thread(pid_t pid, pid_t tid, struct id_list *pids);
/* Appends the descendants of the listed processes, parents first. */
void procfs_add_descendants(struct id_list *pids);

bool procfs_status(pid_t tid, struct thread_status *status);
/* Works on a zombie too. */
bool procfs_usage(pid_t pid, struct process_usage *usage);
/* Visits the executable mappings, as the thread sees them. */
void procfs_mappings(pid_t pid, pid_t tid, void (*visit)(void *context, const struct mapped_file *),
                     void *context);
/* Returns how many bytes were read. Unlike process_vm_readv, this does not wait for the target's
 * userfaultfd handler, and grows a stack down to the address. */
size_t procfs_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);

/* A number under /proc/sys/kernel. */
long procfs_kernel_setting(const char *name, long fallback);
/* A number on a line of /proc/self/status, such as "Seccomp" or, in base 16, "CapEff". */
uint64_t procfs_own_status(const char *key, int base);
/* Whether we are in the machine's first namespace of a kind: "pid" or "user". */
bool procfs_in_first_namespace(const char *kind);
/* Whether /proc numbers processes as our pid namespace does. */
bool procfs_is_of_our_namespace(void);
/* How far our time namespace's CLOCK_MONOTONIC is ahead of the kernel's own. */
int64_t procfs_monotonic_offset_ns(void);
