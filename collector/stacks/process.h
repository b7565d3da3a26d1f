/* The processes and threads of a recording, as of the last record that was added. */
#pragma once

#include "collector/elf/address_space.h"
#include "collector/elf/module_set.h"
#include "collector/elf/moved_text.h"
#include "collector/host/procfs.h"
#include "collector/perf/decode.h"
#include "collector/runtime/runtimes.h"
#include "model/base/pair_set.h"

/* The tid in the samples of an exiting thread, once the kernel has released its id. */
enum {
    RELEASED_THREAD = -1
};

struct process {
    pid_t pid;
    bool mapped;         /* `space` is known; otherwise it is read from /proc when needed */
    size_t thread_count; /* in the table */
    size_t live_count;   /* of those, the ones that have not exited */
    struct address_space space;
    struct moved_text moved_text;
    bool generates_code;   /* it has mapped code that has no ELF */
    bool has_parents_code; /* such code is in `space` under its parent's modules */
    struct process_runtimes *runtimes;
    bool has_parents_runtimes; /* they are in `space`, and have not been opened */
};

struct thread {
    pid_t tid;
    /* A small number that no other thread in the table has. Other modules keep their own state
     * about threads in arrays that it indexes. */
    uint32_t slot;
    struct process *process;
    char name[THREAD_NAME_SIZE]; /* "" until known */
    uint64_t exited_ns;          /* 0 while it lives */
    bool just_executed;          /* since its exec, no sample has shown the new program */
};

struct process_table {
    struct module_set *modules;
    struct runtimes *runtimes; /* optional */
    bool live;
    struct pair_set tids; /* numbers the threads */
    ARRAY(struct thread *) threads;
    ARRAY(uint32_t) free_slots;
    size_t exits; /* since the last sweep */

    /* Optional. Called before a thread's slot is freed, or passes to a new thread with its id. */
    void (*forget)(void *context, const struct thread *thread);
    void *context;
};

void process_table_construct(struct process_table *table, struct module_set *modules, bool live);
void process_table_destruct(struct process_table *table);

/* NULL if it is not known. */
struct thread *process_table_find(const struct process_table *table, pid_t tid);
/* Adds it if it is new. Valid until process_table_sweep. */
struct thread *process_table_thread(struct process_table *table, pid_t pid, pid_t tid);
/* Call before using the thread's name or mappings. Fills in from /proc what no record has given. */
void process_table_complete(struct process_table *table, struct thread *thread);

/* Drops its mappings, and what was known of its runtimes. */
void process_unmap(struct process *process);
void thread_set_name(struct thread *thread, const char *name);

/* Follows a map, name, fork or exit record. */
void process_table_follow(struct process_table *table, const struct perf_record *record);
/* Records were lost: every process's mappings are read again when next needed. */
void process_table_invalidate_mappings(struct process_table *table);
/* Forgets threads that exited a while ago, once there are many. */
void process_table_sweep(struct process_table *table, uint64_t now_ns);
