/* Reads the Python frames of the thread that is being sampled, within the sample's own interrupt
 * or tracepoint. Every program lets the sample go ahead. */
#include "collector/bpf/program.h"

#include "collector/bpf/python_walk.h"

enum {
    PROCESS_LIMIT = 4096,
    HINT_SLOTS = 4096,
    SENT_SLOTS = 65536,
};

struct mm_struct {
    unsigned long start_code;
    unsigned long start_stack;
} KERNEL_TYPE;

struct upid {
    int nr;
} KERNEL_TYPE;

struct pid {
    unsigned int level;
    struct upid numbers[1];
} KERNEL_TYPE;

struct task_struct {
    struct mm_struct *mm;
    struct pid *thread_pid;
} KERNEL_TYPE;

struct pt_regs {
    unsigned long sp;
} KERNEL_TYPE;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, PROCESS_LIMIT);
    __type(key, struct python_key);
    __type(value, struct python_process);
} processes SEC(".maps");

/* One for each CPU, since a map of that kind has too little room. The loader sets their number. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, uint32_t);
    __type(value, struct python_walk);
} walks SEC(".maps");

/* Whether the CPU's walk is in use: an interrupt can come amid a tracepoint's. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, uint32_t);
} busy SEC(".maps");

/* These two are arrays, and not hash tables, because an NMI may take no lock. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, HINT_SLOTS);
    __type(key, uint32_t);
    __type(value, struct python_hint);
} hints SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, SENT_SLOTS);
    __type(key, uint32_t);
    __type(value, uint64_t);
} sent_codes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

static __always_inline bool walk_read(struct python_walk *walk, uint64_t address, void *bytes,
                                      uint64_t size)
{
    return bpf_probe_read_user(bytes, (uint32_t)size, (const void *)address) == 0;
}

static __always_inline uint64_t *walk_sent_slot(struct python_walk *walk, uint64_t identity)
{
    uint32_t slot = identity % SENT_SLOTS;
    return bpf_map_lookup_elem(&sent_codes, &slot);
}

static __always_inline bool walk_send(struct python_walk *walk, void *record, uint64_t size)
{
    return bpf_ringbuf_output(&records, record, size, BPF_RB_NO_WAKEUP) == 0;
}

static long take_step(uint32_t index, struct python_walk **walk)
{
    return python_walk_step(*walk) ? 0 : 1;
}

static __always_inline uint32_t innermost_tid(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    size_t level = BPF_CORE_READ(pid, level);
    char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);
    struct upid *number = (void *)(numbers + level * bpf_core_type_size(struct upid));
    return (uint32_t)BPF_CORE_READ(number, nr);
}

static __always_inline void walk_thread(struct python_walk *walk, struct task_struct *task)
{
    uint32_t slot = (uint32_t)bpf_get_current_pid_tgid() % HINT_SLOTS;
    struct python_hint *hint = bpf_map_lookup_elem(&hints, &slot);
    if (!hint) {
        return;
    }
    walk->hint = *hint;
    walk->tid = innermost_tid(task);
    walk->epoch = (uint32_t)(walk->stack.begin_ns >> PYTHON_EPOCH_SHIFT);
    walk->stack.stack_pointer = ((struct pt_regs *)bpf_task_pt_regs(task))->sp;

    struct python_walk *for_steps = walk;
    python_walk_begin(walk);
    bpf_loop(PYTHON_STEP_LIMIT, take_step, &for_steps, 0);
    walk->stack.end_ns = bpf_ktime_get_ns();
    walk_send(walk, &walk->stack, python_walk_end(walk));
    *hint = walk->hint;
}

static __always_inline int capture(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct python_key key = {task->mm->start_code, task->mm->start_stack};
    const struct python_process *process = bpf_map_lookup_elem(&processes, &key);
    if (!process) {
        return 1;
    }
    uint32_t first = 0;
    uint32_t cpu = bpf_get_smp_processor_id();
    volatile uint32_t *in_use = bpf_map_lookup_elem(&busy, &first);
    struct python_walk *walk = bpf_map_lookup_elem(&walks, &cpu);
    if (walk && in_use && !*in_use) {
        *in_use = true;
        walk->stack.begin_ns = bpf_ktime_get_ns();
        walk->stack.cpu = cpu;
        walk->process = *process;
        walk->salt = mix(key.start_stack, bpf_get_current_pid_tgid() >> 32);
        walk_thread(walk, task);
        *in_use = false;
    }
    return 1;
}

SEC("perf_event")
int python_at_event(void *context)
{
    return capture();
}

SEC("tracepoint")
int python_at_tracepoint(void *context)
{
    return capture();
}

/* For uprobes, and as a tail call of a kprobe's program. */
SEC("kprobe")
int python_at_probe(void *context)
{
    return capture();
}

/* As a tail call. */
SEC("raw_tp")
int python_at_raw_tracepoint(void *context)
{
    return capture();
}
