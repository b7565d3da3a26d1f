/* What is being sampled: attaches to it, names it, and tells when it is gone. */
#pragma once

#include "collector/host/command.h"
#include "collector/perf/event_set.h"
#include "collector/stacks/stack_builder.h"

struct target {
    enum target_kind kind;
    struct event_set *events;
    struct process_table *processes;
    struct text title;
    struct id_list pids; /* those asked for that are running, or the command */
    struct command command;
    char *cgroup_directory;
    int cgroup;
    bool by_thread; /* otherwise by CPU, which for pids means that we drop the others' samples */
    uint64_t attached_ns;     /* when the last round of attaching ended */
    struct id_list in_flight; /* threads whose fork may have overlapped it */
    uint64_t repeats;         /* records dropped because a newer attachment gives them too */
    uint64_t verified_ns;     /* when a thread was last seen to be alive */
    ARRAY(size_t) newest_on_cpu;
};

/* Checks the target, and for a command forks it. Destruct it even after a failure. */
bool target_construct(struct target *target, const struct record_options *options,
                      struct warnings *warnings, struct error *err);
void target_destruct(struct target *target);

/* Chooses between events for each thread and for each CPU, by the descriptors that we may have. */
bool target_plan(struct target *target, const struct cpu_rings *cpu_rings,
                 struct warnings *warnings, struct error *err);
/* Opens the events, disabled. */
bool target_attach(struct target *target, struct event_set *events, struct process_table *processes,
                   struct warnings *warnings, struct error *err);
/* Enables them, and lets a command run. */
bool target_start(struct target *target, struct error *err);
/* Replaces every event by one with the sampler's present attr, without a gap. On failure the old
 * ones stay. */
bool target_reattach(struct target *target);

/* Whether a record counts, or repeats one of a newer attachment. Sees every record. */
bool target_admits(struct target *target, const struct perf_record *record);
/* Attaches to the threads that target_admits found may have inherited nothing. */
void target_catch_up(struct target *target);

/* Appends the processes that are in the target now; none for a choice of CPUs. */
void target_list_processes(const struct target *target, struct id_list *pids);
/* Asked again with the same time, it looks as closely again. */
bool target_is_alive(struct target *target, uint64_t now_ns);
