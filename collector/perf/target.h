/* What is being sampled: attaches to it, picks out its records, and tells when it is gone. */
#pragma once

#include "collector/host/command.h"
#include "collector/host/procfs.h"
#include "collector/perf/event_set.h"
#include "collector/perf/record_options.h"
#include "collector/perf/target_threads.h"

/* How the last look for the processes of a name went. */
struct name_search {
    uint64_t last_ns;
    uint64_t pause_ns;
    uint64_t exits; /* the target's, at that time */
    bool found_none;
    bool was_denied; /* at any time */
};

struct target {
    enum target_kind kind;
    struct event_set *events;
    struct target_threads threads; /* empty for CPUs and for a cgroup */
    struct id_list pids;           /* those asked for that are running, or the command */
    const char *name;              /* of the processes to follow as they come, or NULL */
    struct name_search name_search;
    struct command command;
    char *cgroup_directory;
    int cgroup;
    bool has_procfs;    /* /proc knows the processes by the pids that we do */
    bool with_children; /* the descendants that already ran are among `pids` */
    bool prefers_cpus;  /* set before target_plan */
    bool by_thread; /* otherwise by CPU, which for processes means that we drop others' samples */
    uint32_t replaced;        /* the attachments up to this one have all been replaced */
    uint64_t attached_ns;     /* when we last finished attaching */
    struct id_list in_flight; /* threads whose fork may have overlapped that */
    struct id_list departed;  /* processes with an exit record, which may not have exited */
    uint64_t forks;           /* these count its threads */
    uint64_t exits;
    uint64_t exits_by_thread; /* while `by_thread` */
    bool has_reported;        /* some record has told of one of its threads */
    uint64_t verified_ns;     /* when a thread was last seen to be alive */
    ARRAY(struct newest_attachments) newest_on_cpu;
    /* For each event, of the samples dropped because a newer attachment gives them too. */
    uint64_t duplicate_weights[EVENT_LIMIT];
};

static inline bool target_is_processes(const struct target *target)
{
    return target->kind == TARGET_PIDS || target->kind == TARGET_COMMAND;
}

/* Checks the target, and for a command forks it. Destruct it even after a failure. */
bool target_construct(struct target *target, const struct record_options *options,
                      struct warnings *warnings, struct error *err);
void target_destruct(struct target *target);

/* Chooses between events for each thread and for each CPU, by the descriptors that we may have. */
bool target_plan(struct target *target, const struct cpu_rings *cpu_rings,
                 struct warnings *warnings, struct error *err);
/* Opens the events, disabled. */
bool target_attach(struct target *target, struct event_set *events, struct warnings *warnings,
                   struct error *err);
/* Enables them, and lets a command run. */
bool target_start(struct target *target, struct error *err);
/* Replaces every event by one with the event set's present settings, without a gap. On failure the
 * old ones stay. */
bool target_reattach(struct target *target);
/* Replaces the events of each thread by events of whole CPUs, without a gap. A thread's own events
 * start their period afresh, whereas a CPU's also sample a thread that runs for less than one. On
 * failure, as without privilege, the old ones stay. */
bool target_switch_to_cpus(struct target *target);

/* Call it with every record, in order. Returns false for one that a newer attachment gives too,
 * and for one of a process outside the target. */
bool target_admits(struct target *target, const struct perf_record *record);
/* Attaches to the threads that forked while we were attaching, and may have inherited no events.
 * Appends the new processes among them: their execs and mappings so far may have left no records.
 */
void target_catch_up(struct target *target, struct id_list *late_pids);
/* Attaches to a process, and to those of its descendants that no record has told of. Appends each
 * to `attached` or to `denied`. */
void target_attach_family(struct target *target, pid_t pid, struct id_list *attached,
                          struct id_list *denied);
/* An exec that changes a process's privileges ends its events, with an exit record. Finds such
 * processes, and attaches again. Appends them to `regained`, with the children that they have
 * started since, or to `denied`. */
void target_regain(struct target *target, struct id_list *regained, struct id_list *denied);

/* Appends the processes that are in the target now. A command and a subset of the CPUs list none.
 */
void target_list_processes(const struct target *target, struct id_list *pids);
/* False once the command or every thread has exited, or the cgroup is gone. Goes by exit records,
 * and checks /proc when nothing has shown the target alive for 250 ms. A second call with the same
 * `now_ns` repeats that check. */
bool target_is_alive(struct target *target, uint64_t now_ns);

struct survivors {
    size_t count;
    struct thread_status first;
};

/* The processes that run on, if the target is a command that has exited. */
struct survivors target_survivors(const struct target *target);
