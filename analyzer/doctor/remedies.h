/* What each finding of `doctor` costs, what to do about it, and at what risk. */
#pragma once

/* The first five are templates: see template.h. Any may be NULL. */
struct remedy {
    const char *cost;
    const char *action;
    const char *command;
    const char *undo; /* commands that put back what `command` changed */
    const char *risk;
    const char *source; /* a sentence on where the cost's figures come from */
};

extern const struct remedy remedy_audit, remedy_busy_poll, remedy_clock_reads, remedy_clock_source,
    remedy_congestion, remedy_debug_info, remedy_governor, remedy_irq_affinity, remedy_irq_time,
    remedy_kernel_names, remedy_kernel_names_restricted, remedy_kernel_names_for_nobody,
    remedy_mitigations, remedy_netfilter, remedy_netfilter_legacy, remedy_netfilter_unsavable,
    remedy_netfilter_unlisted, remedy_packet_sockets, remedy_perf_access, remedy_perf_for_root_only,
    remedy_perf_blocked, remedy_pinning, remedy_qdisc, remedy_seccomp, remedy_steal,
    remedy_unwinding, remedy_interrupts, remedy_vdso_unused, remedy_record_kernel,
    remedy_clock_program, remedy_cpu_clock, remedy_perf_absent, caution_tsc;
