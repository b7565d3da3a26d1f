/* For BPF programs: the kernel's view of a thread. */
#pragma once

#include "collector/bpf/program.h"

enum {
    TASK_DEAD = 0x80, /* in __state */
    PF_EXITING = 0x4, /* in flags */
    NAMESPACE_DEPTH = 32,
    CGROUP_DEPTH = 32,
};

struct ns_common {
    unsigned inum;
} KERNEL_TYPE;

struct pid_namespace {
    struct ns_common ns;
} KERNEL_TYPE;

struct upid {
    int nr;
    struct pid_namespace *ns;
} KERNEL_TYPE;

struct pid {
    unsigned level;
    struct upid numbers[1];
} KERNEL_TYPE;

struct kernfs_node {
    __u64 id;
} KERNEL_TYPE;

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
} KERNEL_TYPE;

struct cgroup {
    struct kernfs_node *kn;
} KERNEL_TYPE;

enum cgroup_subsys_id {
    perf_event_cgrp_id
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
} KERNEL_TYPE;

struct task_struct {
    unsigned __state;
    unsigned flags;
    int pid;
    void *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct css_set *cgroups;
    int on_cpu; /* its size varies */
    char comm[16];
} KERNEL_TYPE;

/* The thread's id in the pid namespace with that inode; 0 if it has none there. */
static __noinline int task_id_in(struct task_struct *task, unsigned namespace)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    unsigned deepest = BPF_CORE_READ(pid, level);
    char *numbers = (char *)pid + bpf_core_field_offset(pid->numbers);
    for (unsigned level = 0; pid && level <= deepest && level <= NAMESPACE_DEPTH; level++) {
        struct upid *number = (void *)(numbers + (size_t)level * bpf_core_type_size(struct upid));
        if (BPF_CORE_READ(number, ns, ns.inum) == namespace) {
            return BPF_CORE_READ(number, nr);
        }
    }
    return 0;
}

static inline int task_process_in(struct task_struct *task, unsigned namespace)
{
    return task_id_in(BPF_CORE_READ(task, group_leader), namespace);
}

/* As perf events judge it: in the hierarchy of their controller, and at any depth. */
static __noinline bool task_is_in_cgroup(struct task_struct *task, __u64 inode)
{
    struct css_set *set = BPF_CORE_READ(task, cgroups);
    size_t controller = bpf_core_enum_value(enum cgroup_subsys_id, perf_event_cgrp_id);
    char *states = (char *)set + bpf_core_field_offset(set->subsys);
    struct cgroup_subsys_state *state = NULL;
    bpf_probe_read_kernel(&state, sizeof(void *), states + controller * sizeof(void *));
    for (int depth = 0; state && depth < CGROUP_DEPTH; depth++) {
        if (BPF_CORE_READ(state, cgroup, kn, id) == inode) {
            return true;
        }
        state = BPF_CORE_READ(state, parent);
    }
    return false;
}

/* What follows the three underscores is no part of the kernel's name. */
struct pt_regs___x86 {
    unsigned long ax, bx, cx, dx, si, di, bp, sp, ip, r8, r9, r10, r11, r12, r13, r14, r15;
    unsigned long cs; /* its size varies */
} KERNEL_TYPE;

struct pt_regs___arm {
    __u64 regs[31];
    __u64 pstate;
} KERNEL_TYPE;

enum {
    X86_USER32_CS = 0x23,
    ARM_MODE32 = 0x10,
    ARM_REGISTERS = 33, /* x0 to x30, sp and pc, which lie in that order */
};

/* Reads the user registers of a thread that is in the kernel, numbered as in <asm/perf_regs.h>.
 * Returns their width in bits. */
static inline unsigned task_read_registers(struct task_struct *task, uint64_t values[ARM_REGISTERS])
{
    struct pt_regs___x86 *x86 = (void *)bpf_task_pt_regs(task);
    if (!bpf_core_field_exists(x86->r15)) {
        struct pt_regs___arm *arm = (void *)x86;
        bpf_core_read(values, ARM_REGISTERS * sizeof *values, &arm->regs);
        return BPF_CORE_READ(arm, pstate) & ARM_MODE32 ? 32 : 64;
    }
    const void *const places[] = {
        &x86->ax,  &x86->bx,  &x86->cx,  &x86->dx,        &x86->si,  &x86->di,
        &x86->bp,  &x86->sp,  &x86->ip,  [16] = &x86->r8, &x86->r9,  &x86->r10,
        &x86->r11, &x86->r12, &x86->r13, &x86->r14,       &x86->r15,
    };
#pragma unroll
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        bpf_probe_read_kernel(&values[i], sizeof *values, places[i]);
    }
    return (__u16)BPF_CORE_READ_BITFIELD_PROBED(x86, cs) == X86_USER32_CS ? 32 : 64;
}
