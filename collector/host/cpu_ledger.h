/* The scheduler's own account of the CPU time that some processes and their descendants use.
 *
 * A process that ends between two readings is known only through the parent that waits for it. So
 * the account may fall short, where nobody in the ledger waits, but it does not overshoot. */
#pragma once

#include "collector/host/procfs.h"
#include "model/base/pair_set.h"

/* A new process is in the column of its parent. */
enum ledger_column {
    LEDGER_SAMPLED,
    LEDGER_EARLIER,    /* descendants that already ran at the start */
    LEDGER_PRIVILEGED, /* out of our reach since an exec that changed their privileges */
    LEDGER_COLUMNS
};

struct ledger_entry {
    pid_t pid;
    enum ledger_column column;
    enum ledger_column reaped_column; /* of the time that it next gains by waiting */
    bool is_read;
    bool is_gone;
    struct process_usage latest;
    struct cpu_time own; /* these two are as much as has been counted */
    struct cpu_time reaped;
};

/* All zeros is empty. */
struct cpu_ledger {
    struct pair_set pids; /* numbers the entries */
    ARRAY(struct ledger_entry) entries;
    struct cpu_time used[LEDGER_COLUMNS]; /* from the start to the last reading */
};

/* Counts from now. The descendants of `pids` are LEDGER_EARLIER. */
void cpu_ledger_start(struct cpu_ledger *ledger, const struct id_list *pids);
void cpu_ledger_release(struct cpu_ledger *ledger);

/* The process is being sampled. If it is not in the ledger, it is taken to be new. */
void cpu_ledger_add_sampled(struct cpu_ledger *ledger, pid_t pid);
/* From the last reading on, the process is LEDGER_PRIVILEGED. */
void cpu_ledger_mark_privileged(struct cpu_ledger *ledger, pid_t pid);
/* Brings `used` up to date, and finds new children. */
void cpu_ledger_read(struct cpu_ledger *ledger);
/* Far cheaper. Notes each process's own total, but not the user's part of it. That counts if the
 * process is gone by the next reading. Call it only if none has exited since the last, or its pid
 * may be another's. */
void cpu_ledger_glance(struct cpu_ledger *ledger);
