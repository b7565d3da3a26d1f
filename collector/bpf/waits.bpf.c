/* Times the waits of a target's threads, and samples a thread as it resumes from one that is worth
 * reporting. Its user stack is then still the one that it waited with.
 *
 * These programs run at every switch on the host, so each first asks whether the thread is the
 * target's. Of other threads they keep nothing, except the command and pid of a waker. */
#include "collector/bpf/waits_threads.h"

enum {
    BURST = 250, /* of what is rationed */
};

struct cpu_state {
    uint64_t next_exact_ns; /* these two are rations */
    uint64_t next_frames_ns;
    uint64_t passed_over;
    uint64_t current; /* the address of the thread that was last seen to get the CPU */
    uint64_t pending; /* `resuming` is yet to be sent */
    struct wait_message resuming;
    struct wait_message waking;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, struct cpu_state);
} cpu_states SEC(".maps");

/* By thread, from its waking until it resumes. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 4096);
    __type(key, uint64_t);
    __type(value, struct waker_report);
} wakers SEC(".maps");

/* By CPU: events that take a sample, with its registers and stack, whenever they are written to. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(uint32_t));
} outputs SEC(".maps");

/* A runtime's program can follow each sample, to read an interpreter's frames. */
struct {
    __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(uint32_t));
} after_wait SEC(".maps"), after_waking SEC(".maps");

static inline struct cpu_state *this_cpu(void)
{
    uint32_t first = 0;
    return bpf_map_lookup_elem(&cpu_states, &first);
}

static inline bool send(void *context, struct wait_message *message)
{
    uint64_t depth = message->waker.depth;
    uint64_t size = offsetof(struct wait_message, waker.frames) + depth * sizeof(uint64_t);
    return size <= sizeof *message &&
           bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, message, size) == 0;
}

/* Allows something once in each `interval_ns` on average, and BURST times at once. While it is
 * asked for faster than that, a few would be of no use, and it allows none. */
static inline bool take_ration(uint64_t *next_ns, uint64_t now_ns, uint64_t interval_ns)
{
    uint64_t latest_ns = now_ns + BURST * interval_ns;
    bool allowed = *next_ns <= latest_ns;
    *next_ns = (!allowed ? latest_ns : *next_ns > now_ns ? *next_ns : now_ns) + interval_ns;
    return allowed;
}

/* A thread's short waits are laid end to end and cut into strata, each with one random point. A
 * wait stands for every stratum whose point falls in it. So its chance follows its length, no beat
 * can hide from the points, and the thread's total is right to within one stratum. */
static inline uint64_t weigh_short_wait(struct followed *thread, uint64_t length_ns,
                                        uint64_t stratum_ns)
{
    uint64_t weight_ns = 0;
    for (int points = 0; points < 4 && length_ns >= thread->to_point_ns; points++) {
        length_ns -= thread->to_point_ns;
        weight_ns += thread->stratum_ns;
        uint64_t point_ns = bpf_get_prandom_u32() * stratum_ns >> 32;
        thread->to_point_ns = thread->past_point_ns + point_ns;
        thread->past_point_ns = stratum_ns - point_ns;
        thread->stratum_ns = stratum_ns;
    }
    thread->to_point_ns -= length_ns;
    if (control.estimated_below_ns < stratum_ns) {
        control.estimated_below_ns = stratum_ns;
    }
    return weight_ns;
}

static __always_inline void leave_cpu(void *context, bool in_thread, struct cpu_state *cpu,
                                      struct followed *thread, uint64_t flags, uint64_t now_ns)
{
    struct thread_clock *clock = &thread->clock;
    uint64_t telling = WAIT_OFF_CPU | WAIT_BEGAN_EARLIER | WAIT_UNCOUNTED;
    if ((clock->flags & telling) == WAIT_OFF_CPU) { /* the end of its last wait was not seen */
        __sync_fetch_and_add(&control.lost_ns, now_ns - clock->since_ns);
    } else if (cpu_counts()) {
        clock->ran_ns += now_ns - clock->since_ns;
    }
    flags |= cpu_counts() ? 0 : WAIT_UNCOUNTED;
    if (in_thread && flags == WAIT_OFF_CPU &&
        take_ration(&cpu->next_frames_ns, now_ns, control.long_ns / 2)) {
        bpf_get_stack(context, thread->innermost, sizeof thread->innermost, 0);
        flags |= WAIT_HAS_FRAMES;
    }
    clock->since_ns = now_ns;
    clock->woken_ns = 0;
    clock->flags = flags;
}

static inline void take_waker(struct task_struct *task, struct waker_report *waker)
{
    uint64_t key = (uint64_t)task;
    struct waker_report *found = bpf_map_lookup_elem(&wakers, &key);
    if (found) {
        bpf_probe_read_kernel(waker, sizeof *waker, found);
        bpf_map_delete_elem(&wakers, &key);
    }
}

static __always_inline void get_cpu(struct cpu_state *cpu, struct task_struct *task,
                                    struct followed *thread, uint64_t now_ns)
{
    struct thread_clock *clock = &thread->clock;
    thread->cpu = bpf_get_smp_processor_id() + 1;
    if (clock->flags == 0) {
        return; /* it came so quickly that its last CPU has not yet seen it leave */
    }
    struct wait_message *message = &cpu->resuming;
    uint64_t long_ns = control.long_ns;
    uint64_t weight_ns = now_ns - clock->since_ns;
    if (clock->flags & WAIT_UNCOUNTED || now_ns <= clock->since_ns) {
        weight_ns = 0;
    } else if (weight_ns < long_ns && !take_ration(&cpu->next_exact_ns, now_ns, long_ns)) {
        weight_ns = weigh_short_wait(thread, weight_ns, long_ns);
        cpu->passed_over += weight_ns == 0;
    }
    if (weight_ns > 0 && !(BPF_CORE_READ(task, flags) & PF_EXITING)) {
        message->clock = *clock;
        message->end_ns = now_ns;
        message->weight_ns = weight_ns;
        message->passed_over = cpu->passed_over;
        cpu->passed_over = 0;
        message->waker.kind = WOKEN_BY_UNKNOWN;
        message->waker.depth = 0;
        cpu->pending = true;
    }
    if (thread->has_waker) {
        thread->has_waker = false;
        take_waker(task, &message->waker);
    }
    clock->since_ns = now_ns;
    clock->flags = 0;
}

/* This runs before the switch, in `previous`, or else after it. */
static __always_inline void change_threads(void *context, bool before, struct cpu_state *cpu,
                                           struct task_struct *previous, struct task_struct *next,
                                           bool preempted)
{
    /* The kernel passes over a kprobe that interrupts other BPF work. */
    if (cpu->pending) {
        cpu->pending = false;
        __sync_fetch_and_add(&control.lost_ns, cpu->resuming.weight_ns);
    }
    cpu->current = (uint64_t)next;
    struct followed *leaving = before ? follow(previous, 0) : find(previous);
    struct followed *coming = follow(next, WAIT_UNCOUNTED);
    /* The compiler would test the two pointers by one OR, which the verifier forbids. */
    uint64_t leaves = leaving != NULL;
    __asm__ volatile("" : "+r"(leaves));
    if (!leaves && !coming) {
        return;
    }
    uint64_t now_ns = bpf_ktime_get_ns();
    if (leaving && (before || !leaving->cpu || leaving->cpu == bpf_get_smp_processor_id() + 1)) {
        unsigned state = before ? previous->__state : BPF_CORE_READ(previous, __state);
        uint64_t flags = WAIT_OFF_CPU | (preempted || state == 0 ? WAIT_PREEMPTED : 0);
        leave_cpu(context, before, cpu, leaving, flags, now_ns);
        if (!preempted && state & TASK_DEAD) {
            forget(previous);
        }
    }
    if (coming) {
        get_cpu(cpu, next, coming, now_ns);
    }
}

SEC("tp_btf/sched_switch")
int flamerig_switch(uint64_t *arguments)
{
    struct cpu_state *cpu = this_cpu();
    if (cpu) {
        change_threads(arguments, true, cpu, (void *)arguments[1], (void *)arguments[2],
                       arguments[0]);
    }
    return 0;
}

/* Is run once on each CPU, since some may not switch for a long time. */
SEC("raw_tp/none")
int flamerig_first(void *context)
{
    struct cpu_state *cpu = this_cpu();
    if (cpu && !cpu->current) {
        cpu->current = bpf_get_current_task();
    }
    return 0;
}

/* Runs in the thread that has just got the CPU, and does what flamerig_switch has not. That program
 * is detached where it costs too much, and some kernels pass over it now and then. */
static __always_inline int resume(void *context)
{
    struct cpu_state *cpu = this_cpu();
    if (!cpu) {
        return 0;
    }
    uint64_t task = bpf_get_current_task();
    if (cpu->current != task) {
        change_threads(context, false, cpu, (void *)cpu->current, (void *)task, false);
    }
    if (!cpu->pending) {
        return 0;
    }
    cpu->pending = false;
    if (send(context, &cpu->resuming)) {
        bpf_tail_call(context, &after_wait, 0);
    } else {
        __sync_fetch_and_add(&control.lost_ns, cpu->resuming.weight_ns);
    }
    return 0;
}

SEC("raw_tp/sched_exit_tp")
int flamerig_resume(void *context)
{
    return resume(context);
}

/* For finish_task_switch, in kernels without that tracepoint. */
SEC("kprobe")
int flamerig_finish(void *context)
{
    return resume(context);
}

SEC("raw_tp/sched_wakeup")
int flamerig_wakeup(struct bpf_raw_tracepoint_args *context)
{
    struct followed *thread = find((void *)context->args[0]);
    if (thread && !thread->clock.woken_ns) {
        thread->clock.woken_ns = bpf_ktime_get_ns();
    }
    return 0;
}

/* Not static, so that the verifier goes through it only once. */
__noinline int enters_interrupt(uint64_t address)
{
    for (int i = 0; i < WAITS_INTERRUPT_RANGES; i++) {
        if (address >= settings.interrupt_entries[i].start &&
            address < settings.interrupt_entries[i].end) {
            return true;
        }
    }
    return false;
}

/* Keeps the frames up to the innermost entry of an interrupt, and counts them. The others are those
 * of whatever was interrupted. */
static inline uint32_t keep_interrupt_frames(struct waker_report *waker)
{
    waker->depth = 0;
    for (uint32_t i = 0; i < WAITS_KERNEL_DEPTH && waker->frames[i]; i++) {
        if (enters_interrupt(waker->frames[i])) {
            waker->depth = i + 1;
            break;
        }
    }
    /* Without a branch, and with the count read back, this is one path for the verifier. */
    for (uint32_t i = 0; i < WAITS_KERNEL_DEPTH; i++) {
        waker->frames[i] &= (uint64_t)(((int64_t)i - *(volatile uint32_t *)&waker->depth) >> 63);
    }
    return waker->depth;
}

static inline void describe_waker(void *context, struct waker_report *waker)
{
    struct task_struct *current = (void *)bpf_get_current_task();
    if (bpf_get_stack(context, waker->frames, sizeof waker->frames, 0) <= 0) {
        waker->kind = WOKEN_BY_UNKNOWN; /* it could as well be an interrupt */
        waker->depth = 0;
        return;
    }
    /* An idle CPU runs only what interrupts have left for it. */
    if (keep_interrupt_frames(waker) > 0 || bpf_get_current_pid_tgid() == 0) {
        waker->kind = WOKEN_BY_INTERRUPT;
        return;
    }
    waker->kind = find(current) ? WOKEN_BY_TARGET : WOKEN_BY_OUTSIDER;
    if (waker->kind == WOKEN_BY_OUTSIDER) {
        current = BPF_CORE_READ(current, group_leader);
    }
    waker->pid = task_process_in(current, settings.pid_namespace);
    waker->tid = task_id_in(current, settings.pid_namespace);
    BPF_CORE_READ_INTO(&waker->command, current, comm);
}

SEC("raw_tp/sched_waking")
int flamerig_waking(struct bpf_raw_tracepoint_args *context)
{
    uint64_t key = context->args[0];
    struct followed *thread = find((void *)key);
    uint64_t telling = WAIT_OFF_CPU | WAIT_PREEMPTED | WAIT_UNCOUNTED;
    if (!thread || (thread->clock.flags & telling) != WAIT_OFF_CPU ||
        bpf_ktime_get_ns() < thread->clock.since_ns + control.long_ns) {
        return 0;
    }
    struct cpu_state *cpu = this_cpu();
    if (!cpu) {
        return 0;
    }
    struct wait_message *message = &cpu->waking;
    describe_waker(context, &message->waker);
    thread->has_waker = bpf_map_update_elem(&wakers, &key, &message->waker, BPF_ANY) == 0;
    if (message->waker.kind == WOKEN_BY_TARGET) {
        message->kind = MESSAGE_WAKING;
        message->clock = thread->clock;
        message->wakee_pid = task_process_in((void *)key, settings.pid_namespace);
        message->wakee_tid = task_id_in((void *)key, settings.pid_namespace);
        if (send(context, message)) {
            bpf_tail_call(context, &after_waking, 0);
        }
    }
    return 0;
}

/* Tells how long the thread has run in all. */
SEC("raw_tp/sched_process_exit")
int flamerig_exit(struct bpf_raw_tracepoint_args *context)
{
    struct followed *thread = find((void *)context->args[0]);
    if (thread) {
        struct {
            uint64_t kind;
            struct thread_clock clock;
            uint64_t end_ns;
        } message = {MESSAGE_EXIT, thread->clock, bpf_ktime_get_ns()};
        message.clock.ran_ns += cpu_counts() ? message.end_ns - message.clock.since_ns : 0;
        bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, &message, sizeof message);
    }
    return 0;
}
