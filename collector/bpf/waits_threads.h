/* The part of waits.bpf.c that knows which threads are the target's. */
#pragma once

#include "collector/bpf/task.h"
#include "collector/bpf/waits.h"

const volatile struct waits_settings settings;
volatile struct waits_control control;

struct followed {
    struct thread_clock clock;
    uint32_t cpu; /* the last that it got, plus one; 0 if not known */
    uint32_t has_waker;
    uint64_t stratum_ns; /* these three are weigh_short_wait's */
    uint64_t to_point_ns;
    uint64_t past_point_ns;
    uint64_t innermost[WAITS_SCHEDULER_DEPTH];
};

/* By the address of the thread's task_struct, which neither exec nor a namespace changes. Its
 * memory is set aside beforehand, since the scheduler's locks forbid allocating. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, WAITS_THREAD_LIMIT);
    __type(key, uint64_t);
    __type(value, struct followed);
} threads SEC(".maps");

/* The pids that the profiler is enrolling. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, WAITS_THREAD_LIMIT);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int32_t);
    __type(value, uint32_t);
} processes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, struct thread_report);
} reports SEC(".maps");

static inline bool cpu_counts(void)
{
    uint32_t cpu = bpf_get_smp_processor_id() % WAITS_CPU_LIMIT;
    return !settings.some_cpus || settings.cpus[cpu / 8] >> cpu % 8 & 1;
}

static inline struct followed *find(struct task_struct *task)
{
    uint64_t key = (uint64_t)task;
    return bpf_map_lookup_elem(&threads, &key);
}

static inline void forget(struct task_struct *task)
{
    uint64_t key = (uint64_t)task;
    bpf_map_delete_elem(&threads, &key);
}

static __noinline void enrol(struct task_struct *task, uint64_t flags)
{
    uint64_t key = (uint64_t)task;
    uint64_t now_ns = bpf_ktime_get_ns();
    struct followed thread = {.clock = {.born_ns = now_ns, .since_ns = now_ns, .flags = flags}};
    if (!(BPF_CORE_READ(task, flags) & PF_EXITING) &&
        bpf_map_update_elem(&threads, &key, &thread, BPF_NOEXIST) != 0 && !find(task)) {
        __sync_fetch_and_add(&control.unfollowed, 1);
    }
}

static inline bool is_being_enrolled(struct task_struct *task)
{
    int32_t pid = control.enrolling ? task_process_in(task, settings.pid_namespace) : 0;
    return pid && bpf_map_lookup_elem(&processes, &pid);
}

/* For the scopes that are not made of processes. The idle threads have no id. */
static inline bool is_in_scope(struct task_struct *task)
{
    return BPF_CORE_READ(task, pid) != 0 &&
           (settings.scope == SCOPE_EVERYTHING || task_is_in_cgroup(task, settings.cgroup));
}

/* The thread, if it is the target's. It may have been moved into the cgroup, or out of it. */
static inline struct followed *follow(struct task_struct *task, uint64_t flags_if_new)
{
    struct followed *thread = find(task);
    if (settings.scope == SCOPE_PROCESSES || is_in_scope(task) == (thread != NULL)) {
        return thread;
    }
    if (thread) {
        forget(task);
        return NULL;
    }
    enrol(task, flags_if_new);
    return find(task);
}

/* A new thread is runnable from its birth. */
SEC("tp_btf/sched_process_fork")
int flamerig_fork(uint64_t *arguments)
{
    struct task_struct *parent = (void *)arguments[0];
    struct task_struct *child = (void *)arguments[1];
    if (settings.scope == SCOPE_PROCESSES ? find(parent) || is_being_enrolled(parent)
                                          : is_in_scope(child)) {
        enrol(child, WAIT_OFF_CPU | WAIT_NEWBORN | (cpu_counts() ? 0 : WAIT_UNCOUNTED));
    }
    return 0;
}

/* A command's life starts here. So does that of a thread that takes over its leader's id. */
SEC("tp_btf/sched_process_exec")
int flamerig_exec(uint64_t *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    bool followed = find(task) != NULL;
    if (followed ? task->pid != (int)arguments[1] : is_being_enrolled(task)) {
        forget(task);
        enrol(task, 0);
    }
    return 0;
}

struct bpf_iter_meta {
    struct seq_file *seq;
} KERNEL_TYPE;

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
} KERNEL_TYPE;

/* If a thread switches meanwhile, its next switch puts its clock right. */
SEC("iter/task")
int flamerig_enrol(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    if (task && (settings.scope == SCOPE_PROCESSES ? is_being_enrolled(task) : is_in_scope(task))) {
        uint64_t flags = WAIT_BEGAN_EARLIER;
        if (!BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)) {
            flags |= WAIT_OFF_CPU | (task->__state == 0 ? WAIT_PREEMPTED : 0);
        }
        bool on_unknown_cpu = settings.scope == SCOPE_EVERYTHING && settings.some_cpus;
        enrol(task, flags | (on_unknown_cpu ? WAIT_UNCOUNTED : 0));
    }
    return 0;
}

SEC("iter/task")
int flamerig_list(struct bpf_iter__task *context)
{
    uint32_t first = 0;
    struct task_struct *task = context->task;
    struct followed *thread = task ? follow(task, WAIT_UNCOUNTED) : NULL;
    struct thread_report *report = bpf_map_lookup_elem(&reports, &first);
    if (!thread || !report || task->flags & PF_EXITING) {
        return 0;
    }
    report->clock = thread->clock;
    report->now_ns = bpf_ktime_get_ns();
    report->pid = task_process_in(task, settings.pid_namespace);
    report->tid = task_id_in(task, settings.pid_namespace);
    if (report->clock.flags & WAIT_OFF_CPU) {
        long size = bpf_get_task_stack(task, report->frames, sizeof report->frames, 0);
        report->depth = size > 0 ? (uint32_t)((uint64_t)size / sizeof(uint64_t)) : 0;
        report->register_width = task->mm ? task_read_registers(task, report->registers) : 0;
        __builtin_memcpy(report->innermost, thread->innermost, sizeof report->innermost);
    }
    bpf_seq_write(context->meta->seq, report, sizeof *report);
    return 0;
}
