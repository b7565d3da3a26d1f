/* The table of groups.h, for Linux 3.x to 7.x. Entry points are x86-64's, then aarch64's. */
#include "analyzer/query/groups.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NONE ((const char *const[]){NULL})
#define ALIASES(meaning, first, ...)                                                               \
    {                                                                                              \
        first, GROUP_ALIASES, meaning, NAMES(first, __VA_ARGS__), NONE                             \
    }

#define SOFTIRQ_ENTRIES "__do_softirq", "__softirqentry_text_start", "handle_softirqs"

#define DEVICE_INTERRUPTS                                                                          \
    "ret_from_intr", "asm_common_interrupt", "common_interrupt", "__common_interrupt", "do_IRQ",   \
        "xen_hypervisor_callback", "xen_do_hypervisor_callback", "xen_hvm_callback_vector",        \
        "xen_evtchn_do_upcall", "exc_xen_hypervisor_callback", "xen_pv_evtchn_do_upcall",          \
        "asm_sysvec_xen_hvm_callback", "sysvec_xen_hvm_callback", "hyperv_callback_vector",        \
        "asm_sysvec_hyperv_callback", "sysvec_hyperv_callback",                                    \
        "asm_sysvec_posted_msi_notification", "sysvec_posted_msi_notification"

#define PROCESSOR_INTERRUPTS                                                                       \
    "call_function_interrupt", "call_function_single_interrupt", "reschedule_interrupt",           \
        "smp_call_function_interrupt", "smp_call_function_single_interrupt",                       \
        "smp_reschedule_interrupt", "invalidate_interrupt*", "asm_sysvec_call_function*",          \
        "sysvec_call_function*", "fred_sysvec_call_function*", "asm_sysvec_reschedule_ipi",        \
        "sysvec_reschedule_ipi", "fred_sysvec_reschedule_ipi"

/* aarch64 has one entry for devices, other processors and the timer. */
#define ARM_INTERRUPTS "el0_irq*", "el1_irq", "el0t_64_irq*", "el1h_64_irq*", "gic_handle_irq"

#define TIMER_INTERRUPTS                                                                           \
    "apic_timer_interrupt", "smp_apic_timer_interrupt", "asm_sysvec_apic_timer_interrupt",         \
        "sysvec_apic_timer_interrupt", "fred_sysvec_apic_timer_interrupt",                         \
        "asm_sysvec_hyperv_stimer0", "hv_stimer0_callback_vector"

/* A hook can send a packet on its way before it returns. On a bridge, br_netfilter does so with
 * every packet. Tail calls hide some of these frames, so the later ones are listed too. */
#define PACKET_DELIVERY                                                                            \
    "br_handle_frame_finish", "br_pass_frame_up", "br_forward*", "__br_forward", "br_flood",       \
        "br_dev_queue_push_xmit", "netif_receive_skb*", "__netif_receive_skb*", "netif_rx*",       \
        "ip_rcv_finish*", "ip6_rcv_finish*", "ip_local_deliver*", "ip6_input*", "ip_forward",      \
        "ip6_forward", "ip_output", "ip6_output", "dev_queue_xmit", "__dev_queue_xmit",            \
        "dev_hard_start_xmit", "net_rx_action", "net_tx_action"

/* These use netfilter's hooks, and stay when every rule is removed. */
#define OTHER_HOOKS "apparmor_ip*", "selinux_ip*", "smack_ip*", "ip_vs_*"

const struct group groups[] = {
    ALIASES("a device's interrupt", "ret_from_intr", "asm_common_interrupt", "common_interrupt"),
    ALIASES("busy polling", "napi_busy_loop", "__napi_busy_loop"),
    {"__do_softirq", GROUP_ALIASES, "the softirq entry", NAMES(SOFTIRQ_ENTRIES), NONE},
    ALIASES("the timer's interrupt", "apic_timer_interrupt", "asm_sysvec_apic_timer_interrupt"),
    ALIASES("a call from another CPU", "call_function_single_interrupt",
            "asm_sysvec_call_function_single"),
    ALIASES("a call to many CPUs", "call_function_interrupt", "asm_sysvec_call_function"),
    ALIASES("a wake-up from another CPU", "reschedule_interrupt", "asm_sysvec_reschedule_ipi"),
    ALIASES("the seccomp check", "__secure_computing", "__seccomp_permit_syscall"),

    {"@softirq", GROUP_FUNCTIONS, "softirqs, wherever they run", NAMES(SOFTIRQ_ENTRIES), NONE},
    {"@interrupts", GROUP_FUNCTIONS,
     "device and inter-processor interrupts, with the softirqs that they run",
     NAMES(DEVICE_INTERRUPTS, PROCESSOR_INTERRUPTS, ARM_INTERRUPTS), NONE},
    /* A cpu-clock sample shows what the timer interrupted, not the timer: what is seen under these
     * names is the softirq work at the end of an earlier tick. */
    {"@timer", GROUP_FUNCTIONS, "timer interrupts, with the softirqs that they run",
     NAMES(TIMER_INTERRUPTS), NONE},
    {"@netfilter", GROUP_FUNCTIONS, "iptables, nftables, NAT and connection tracking",
     NAMES("nf_hook_slow", "nf_hook_slow_list", "nf_iterate", "nf_conntrack_*", "__nf_conntrack_*",
           "nf_ct_*", "__nf_ct_*", "nf_nat_*", "nft_*", "ipt_do_table", "ip6t_do_table",
           "arpt_do_table", "ebt_do_table", "br_nf_*"),
     NAMES(PACKET_DELIVERY, OTHER_HOOKS)},
    {"@syscalls", GROUP_FUNCTIONS, "system calls, from entry to return",
     NAMES("entry_SYSCALL*", "entry_SYSENTER*", "entry_SYSRET*", "entry_INT80*", "system_call",
           "system_call_fastpath", "system_call_after_swapgs", "tracesys*", "sysret_*",
           "int_ret_from_sys_call", "ia32_sysenter_target", "sysenter_dispatch", "stub_execve",
           "stub_clone", "do_syscall_64", "do_fast_syscall_32", "do_int80_*", "x64_sys_call",
           "syscall_return_via_sysret", "__entry_SYSCALL_64_trampoline", "__x64_sys_*",
           "__ia32_sys_*", "el0_svc*", "__arm64_sys_*"),
     NONE},
    {"@mitigations", GROUP_FUNCTIONS,
     "speculative-execution mitigations that have code of their own",
     NAMES("__entry_trampoline_start", "__entry_SYSCALL_64_trampoline", "__indirect_thunk_start",
           "__x86_indirect_*", "__pi___x86_indirect_*", "__x86_retpoline_*", "__x86_return_thunk",
           "__pi___x86_return_thunk", "__always_retpoline_start", "__ret", "zen_untrain_ret",
           "retbleed_return_thunk", "retbleed_untrain_ret", "srso_*", "its_return_thunk",
           "call_depth_return_thunk", "__x86_return_skl", "entry_untrain_ret", "entry_ibpb",
           "write_ibpb", "indirect_branch_prediction_barrier", "clear_bhb_loop", "fill_rsb",
           "cond_mitigation", "cond_ibpb", "l1d_flush_evaluate", "speculation_ctrl_update*",
           "update_spec_ctrl_cond", "mds_clear_cpu_buffers", "x86_clear_cpu_buffers",
           "tramp_vectors", "tramp_exit*", "__bp_harden_el1_vectors", "call_*_arch_workaround_1"),
     NONE},
    {"@seccomp", GROUP_FUNCTIONS, "seccomp filters",
     NAMES("__secure_computing", "__seccomp_permit_syscall", "__seccomp_filter",
           "seccomp_run_filters", "seccomp_phase1", "seccomp_phase2", "populate_seccomp_data"),
     NONE},
    {"@audit", GROUP_FUNCTIONS, "the auditing of system calls",
     NAMES("__audit_*", "audit_filter_*", "audit_log_*", "audit_reset_context", "auditsys",
           "sysret_audit", "syscall_enter_audit", "unroll_tree_refs"),
     NONE},
    {"@packet-sockets", GROUP_FUNCTIONS, "copying packets to AF_PACKET sockets",
     NAMES("dev_queue_xmit_nit", "packet_rcv", "packet_rcv_spkt", "packet_rcv_fanout",
           "tpacket_rcv"),
     NONE},
    {"@qdisc", GROUP_FUNCTIONS, "queueing disciplines, without the driver's sending",
     NAMES("__dev_xmit_skb", "__qdisc_run", "qdisc_run*", "qdisc_restart", "sch_direct_xmit",
           "dev_qdisc_enqueue", "dequeue_skb", "prio_enqueue", "prio_dequeue", "pfifo_*",
           "bfifo_enqueue", "fq_enqueue", "fq_dequeue", "fq_codel_*", "fq_pie_*", "htb_*", "tbf_*",
           "sfq_*", "cake_*", "netem_*"),
     NAMES("dev_hard_start_xmit", "validate_xmit_skb_list", SOFTIRQ_ENTRIES)},
    {"@clock-syscalls", GROUP_FUNCTIONS, "clock reads that entered the kernel",
     NAMES("__x64_sys_clock_gettime", "__x64_sys_gettimeofday", "__x64_sys_time",
           "__arm64_sys_clock_gettime", "__arm64_sys_gettimeofday", "__do_sys_clock_gettime",
           "__do_sys_gettimeofday", "sys_clock_gettime", "sys_gettimeofday", "sys_time",
           "SyS_clock_gettime", "SyS_gettimeofday", "SyS_time", "__ia32_sys_clock_gettime*",
           "__ia32_sys_gettimeofday", "__se_sys_clock_gettime", "__se_sys_gettimeofday",
           "__do_sys_time"),
     NONE},
    {"@page-faults", GROUP_FUNCTIONS, "page faults",
     NAMES("page_fault", "async_page_fault", "asm_exc_page_fault", "exc_page_fault",
           "do_page_fault", "__do_page_fault", "do_mem_abort"),
     NONE},
    {"@idle", GROUP_FUNCTIONS, "the idle loop, without the interrupts that it takes",
     NAMES("cpu_startup_entry", "cpu_idle", "cpu_idle_loop", "do_idle", "default_idle",
           "default_idle_call", "arch_cpu_idle", "cpuidle_enter*", "intel_idle*", "poll_idle",
           "mwait_idle", "acpi_idle_*", "native_safe_halt", "pv_native_safe_halt"),
     NAMES(SOFTIRQ_ENTRIES, DEVICE_INTERRUPTS, PROCESSOR_INTERRUPTS, ARM_INTERRUPTS,
           TIMER_INTERRUPTS, "flush_smp_call_function_queue")},
    /* These names serve only to tell a kernel function where a profile has no marks. */
    {"@kernel", GROUP_KERNEL, "time in the kernel",
     NAMES("net_rx_action", "net_tx_action", "process_backlog", "__napi_*", "napi_poll",
           "napi_gro_*", "dev_gro_receive", "__netif_*", "netif_*", "__dev_queue_xmit",
           "tcp_sendmsg*", "tcp_recvmsg*", "tcp_v4_*", "tcp_v6_*", "tcp_write_xmit", "tcp_ack",
           "tcp_rcv_*", "tcp_event_*", "__tcp_*", "bictcp_*", "cubictcp_*", "udp_sendmsg",
           "ip_rcv*", "ip_output", "ip_finish_output*", "ip_local_*", "sock_sendmsg",
           "sock_recvmsg", "skb_*", "__alloc_skb", "vfs_*", "ksys_*", "__sys_*", "SyS_*",
           "sys_read", "sys_write", "syscall_trace_enter", "syscall_slow_exit_work",
           "syscall_exit_*", "do_epoll_wait", "ep_poll*", "__schedule", "finish_task_switch",
           "try_to_wake_up", "_raw_spin_*", "native_queued_spin_lock_slowpath", "kmem_cache_*",
           "__kmalloc*", "kfree", "handle_mm_fault", "copy_user_*", "ext4_*", "irq_exit*",
           "do_softirq", "run_ksoftirqd", "ret_from_fork*", "kthread", "ena_io_poll"),
     NONE},
    {"@user", GROUP_USER, "time outside the kernel", NONE, NONE},
    {NULL, GROUP_FUNCTIONS, NULL, NULL, NULL},
};
