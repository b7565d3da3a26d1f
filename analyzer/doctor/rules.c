#include "analyzer/doctor/rules.h"

#include "model/base/memory.h"

/* Conditions, on a fact of model/doctor_facts.h. */
/* clang-format off */
#define ALWAYS {.test = TEST_ALWAYS}
#define KNOWN(name) {TEST_KNOWN, DOCTOR_##name, NULL, 0}
#define MATCHES(name, pattern) {TEST_MATCHES, DOCTOR_##name, pattern, 0}
#define IS(name, number) {TEST_EQUALS, DOCTOR_##name, NULL, number}
#define ABOVE(name, number) {TEST_ABOVE, DOCTOR_##name, NULL, number}

/* An array and its length. */
#define ROWS(type, ...) (const type[]){__VA_ARGS__}, COUNT_OF(((const type[]){__VA_ARGS__}))
#define RULES(...) ROWS(struct host_rule, __VA_ARGS__)
#define CAUSES(...) ROWS(struct cause, __VA_ARGS__)
/* clang-format on */

#define PARANOID "<< (kernel.perf_event_paranoid is {PERF_PARANOID})>>"
#define SOURCE_IS "the clock source is {CLOCK_SOURCE}"
#define SLOW_CLOCKS "@(hpet|acpi_pm|pit|jiffies|refined-jiffies)"
#define ARM_CLOCK "arch_sys_counter"
#define FAST_CLOCKS "@(tsc|kvm-clock|hyperv_clocksource_tsc_page|" ARM_CLOCK ")"
#define BEFORE_4_15 "@([23].*|4.@([0-9]|1[0-4])?([!0-9]*))"
#define CLOCK_TIMES "{CLOCK_LIBRARY_NS} ns (a system call: {CLOCK_KERNEL_NS} ns)"
#define HOOKED "packets pass through netfilter: {NETFILTER_ACTIVE}"
#define STEERING "<<; {IRQ_STEERING}>>"
#define STEAL "since boot, {STEAL_PERCENT}% of the time that the CPUs had work was stolen"
#define LIBRARIES "<<; these libraries name only what they export: {DEBUG_STRIPPED_LIBRARIES}>>"

/* clang-format off */
const struct host_check host_checks[] = {
    {CHECK_PERF_ACCESS, SUBJECT_HOST, RULES(
        {{MATCHES(PERF_ERROR, "EACCES"), ABOVE(PERF_PARANOID, 2)}, CHECK_WARN,
         "only root can sample" PARANOID, &remedy_perf_for_root_only},
        {{MATCHES(PERF_ERROR, "ENOSYS")}, CHECK_WARN,
         "this kernel or sandbox has no perf_event_open", &remedy_perf_absent},
        {{IS(PERF_SCOPE, SCOPE_NONE)}, CHECK_WARN,
         "perf_event_open is refused with {PERF_ERROR}" PARANOID, &remedy_perf_blocked},
        {{IS(PERF_SCOPE, SCOPE_USER)}, CHECK_WARN,
         "only user stacks of your own processes can be sampled" PARANOID, &remedy_perf_access},
        {{IS(PERF_KERNEL_NAMES, false), ABOVE(KPTR_RESTRICT, 1)}, CHECK_WARN,
         "kernel stacks can be sampled, but kernel.kptr_restrict hides their addresses",
         &remedy_kernel_names_for_nobody},
        {{IS(PERF_KERNEL_NAMES, false), ABOVE(PERF_PARANOID, 1)}, CHECK_WARN,
         "kernel stacks can be sampled, but without CAP_SYSLOG /proc/kallsyms hides their "
         "addresses" PARANOID, &remedy_kernel_names},
        {{IS(PERF_KERNEL_NAMES, false)}, CHECK_WARN,
         "kernel stacks can be sampled, but /proc/kallsyms hides their addresses",
         &remedy_kernel_names_restricted},
        {{IS(PERF_SCOPE, SCOPE_KERNEL)}, CHECK_OK,
         "your own processes can be sampled with their kernel stacks, by {PERF_EVENT}, but not "
         "whole CPUs" PARANOID, NULL},
        {{IS(PERF_SCOPE, SCOPE_CPUS)}, CHECK_OK,
         "whole CPUs can be sampled, with kernel stacks, by {PERF_EVENT}", NULL},
        {{ABOVE(PERF_PARANOID, 2)}, CHECK_WARN,
         "only root may be able to sample" PARANOID, &remedy_perf_for_root_only},
        {{ABOVE(PERF_PARANOID, 1)}, CHECK_WARN,
         "only root can sample kernel stacks" PARANOID, &remedy_perf_access},
        {{KNOWN(PERF_PARANOID)}, CHECK_OK,
         "any user can sample their processes' kernel stacks" PARANOID, NULL})},

    {CHECK_CLOCKSOURCE, SUBJECT_CLOCK, RULES(
        {{MATCHES(CLOCK_SOURCE, "xen"), IS(CLOCK_IN_VDSO, true)}, CHECK_OK,
         SOURCE_IS ", and this kernel reads it in the vDSO", &caution_tsc},
        {{MATCHES(CLOCK_SOURCE, "xen")}, CHECK_WARN,
         SOURCE_IS ", which the vDSO cannot read before Linux 4.15, nor later unless Xen marks "
         "it stable", &remedy_clock_source},
        {{MATCHES(CLOCK_SOURCE, SLOW_CLOCKS)}, CHECK_WARN,
         SOURCE_IS ", which the vDSO cannot read", &remedy_clock_source},
        {{MATCHES(CLOCK_SOURCE, "!(tsc)"), IS(CLOCK_IN_VDSO, false)}, CHECK_WARN,
         SOURCE_IS ", and reading it enters the kernel", &remedy_clock_source},
        {{MATCHES(CLOCK_SOURCE, "tsc"), MATCHES(CLOCK_HYPERVISOR, "xen")}, CHECK_OK,
         SOURCE_IS ", which is fast, but under Xen it can run backwards", &caution_tsc},
        {{MATCHES(CLOCK_SOURCE, ARM_CLOCK)}, CHECK_OK, SOURCE_IS, NULL},
        {{MATCHES(CLOCK_SOURCE, FAST_CLOCKS)}, CHECK_OK, SOURCE_IS, &caution_tsc},
        {{KNOWN(CLOCK_SOURCE), IS(CLOCK_IN_VDSO, true)}, CHECK_OK, SOURCE_IS, NULL},
        {{KNOWN(CLOCK_SOURCE)}, CHECK_UNKNOWN,
         SOURCE_IS ", and only the running host can show whether the vDSO reads it", NULL})},

    {CHECK_VDSO, SUBJECT_CLOCK, RULES(
        {{IS(CLOCK_IN_VDSO, true), MATCHES(CLOCK_SOURCE, ARM_CLOCK)}, CHECK_OK,
         "clock_gettime stays in the vDSO: " CLOCK_TIMES, NULL},
        {{IS(CLOCK_IN_VDSO, true)}, CHECK_OK,
         "clock_gettime stays in the vDSO: " CLOCK_TIMES, &caution_tsc},
        {{IS(CLOCK_IN_VDSO, false), MATCHES(CLOCK_SOURCE, "tsc")}, CHECK_WARN,
         "clock_gettime enters the kernel although " SOURCE_IS ": " CLOCK_TIMES,
         &remedy_vdso_unused},
        {{IS(CLOCK_IN_VDSO, false)}, CHECK_WARN,
         "clock_gettime enters the kernel: " CLOCK_TIMES, &remedy_clock_source},
        {{MATCHES(CLOCK_SOURCE, SLOW_CLOCKS)}, CHECK_WARN,
         "with {CLOCK_SOURCE}, every read of the clock enters the kernel", &remedy_clock_source},
        {{MATCHES(CLOCK_SOURCE, "xen"), MATCHES(KERNEL_RELEASE, BEFORE_4_15)}, CHECK_WARN,
         "with xen on Linux {KERNEL_RELEASE}, every read of the clock enters the kernel",
         &remedy_clock_source},
        {{IS(HOST_IS_LIVE, false)}, CHECK_UNKNOWN,
         "clock reads can be timed only on the host itself, with profile doctor --clock", NULL})},

    {CHECK_IRQ_TIME_ACCOUNTING, SUBJECT_HOST, RULES(
        {{MATCHES(CONFIG_IRQ_TIME_ACCOUNTING, "y"), MATCHES(BOOT_OPTIONS, "*tsc=noirqtime*")},
         CHECK_WARN,
         "CONFIG_IRQ_TIME_ACCOUNTING is set, but the boot option tsc=noirqtime turns it off",
         &remedy_irq_time},
        {{MATCHES(CONFIG_IRQ_TIME_ACCOUNTING, "y"), MATCHES(CLOCK_SOURCE, "@(hpet|acpi_pm)")},
         CHECK_UNKNOWN,
         "CONFIG_IRQ_TIME_ACCOUNTING is set, but the kernel turns it off if it finds the TSC "
         "unstable, and " SOURCE_IS, NULL},
        {{MATCHES(CONFIG_IRQ_TIME_ACCOUNTING, "y")}, CHECK_OK,
         "CONFIG_IRQ_TIME_ACCOUNTING is set: /proc/stat times every interrupt and softirq, so its "
         "figures cannot be compared with those of a kernel without it", NULL},
        {{MATCHES(CONFIG_IRQ_TIME_ACCOUNTING, "n")}, CHECK_WARN,
         "CONFIG_IRQ_TIME_ACCOUNTING is not set: /proc/stat estimates irq and softirq time from "
         "what the timer tick<< ({CONFIG_HZ} a second)>> happens to interrupt",
         &remedy_irq_time},
        {{ALWAYS}, CHECK_UNKNOWN,
         "the kernel's configuration cannot be read whole from /proc/config.gz or "
         "/boot/config-{KERNEL_RELEASE|RELEASE}", NULL})},

    {CHECK_MITIGATIONS, SUBJECT_HOST, RULES(
        {{IS(MITIGATIONS_ACTIVE, 0)}, CHECK_OK,
         "no speculative-execution mitigation that costs time is on", NULL},
        {{KNOWN(MITIGATIONS_ACTIVE)}, CHECK_WARN,
         "speculative-execution mitigations are on: {MITIGATIONS_ACTIVE}", &remedy_mitigations})},

    {CHECK_AUDIT, SUBJECT_HOST, RULES(
        {{IS(AUDIT_STATE, AUDITING_ABSENT)}, CHECK_OK,
         "the kernel is built without system call auditing", NULL},
        {{IS(AUDIT_STATE, AUDITING_DISABLED)}, CHECK_OK, "auditing is off", NULL},
        {{IS(AUDIT_STATE, AUDITING_EXEMPT)}, CHECK_OK,
         "auditing is on, but a never,task rule exempts the processes started since", NULL},
        {{IS(AUDIT_STATE, AUDITING_ENABLED)}, CHECK_WARN,
         "system calls are audited, with {AUDIT_RULES}", &remedy_audit},
        {{IS(AUDIT_STATE, AUDITING_LIKELY)}, CHECK_WARN,
         "{AUDIT_EVIDENCE}, so system calls are audited unless a never,task rule exempts them",
         &remedy_audit})},

    {CHECK_NETFILTER, SUBJECT_HOST, RULES(
        {{IS(NETFILTER_ACTIVE, 0)}, CHECK_OK,
         "no nftables chain or iptables table is hooked", NULL},
        {{KNOWN(NETFILTER_ACTIVE), IS(FIREWALL_KIND, FIREWALL_SAVABLE)}, CHECK_WARN,
         HOOKED, &remedy_netfilter},
        {{KNOWN(NETFILTER_ACTIVE), IS(FIREWALL_KIND, FIREWALL_UNSAVABLE)}, CHECK_WARN,
         HOOKED, &remedy_netfilter_unsavable},
        {{KNOWN(NETFILTER_ACTIVE), IS(FIREWALL_KIND, FIREWALL_LEGACY)}, CHECK_WARN,
         HOOKED, &remedy_netfilter_legacy},
        {{KNOWN(NETFILTER_ACTIVE)}, CHECK_WARN, HOOKED, &remedy_netfilter_unlisted},
        {{KNOWN(NETFILTER_LIKELY)}, CHECK_WARN,
         "netfilter seems to be in use, though its rules cannot be listed: {NETFILTER_LIKELY}",
         &remedy_netfilter_unlisted})},

    {CHECK_IRQ_AFFINITY, SUBJECT_HOST, RULES(
        {{MATCHES(ONLINE_CPUS, "+([0-9])")}, CHECK_OK, "there is only one CPU", NULL},
        {{KNOWN(IRQ_BALANCER)}, CHECK_WARN,
         "irqbalance (pid {IRQ_BALANCER}) moves interrupts between CPUs" STEERING,
         &remedy_irq_affinity},
        {{ABOVE(IRQ_UNPINNED, 0)}, CHECK_WARN,
         "not tied to one CPU: network IRQ {IRQ_UNPINNED}" STEERING,
         &remedy_irq_affinity},
        {{KNOWN(IRQ_CROWDED_CPU)}, CHECK_WARN,
         "all {IRQ_QUEUES} network queues interrupt CPU {IRQ_CROWDED_CPU}" STEERING,
         &remedy_irq_affinity},
        {{IS(IRQ_UNPINNED, 0), IS(SEES_EVERY_PROCESS, true)}, CHECK_OK,
         "each network queue interrupts one CPU, and irqbalance is not running" STEERING, NULL},
        {{IS(IRQ_UNPINNED, 0)}, CHECK_UNKNOWN,
         "each network queue interrupts one CPU, but not every process can be seen, so irqbalance "
         "may yet move them" STEERING, NULL},
        {{ALWAYS}, CHECK_UNKNOWN, "{OBSTACLE}" STEERING, NULL})},

    {CHECK_BUSY_POLL, SUBJECT_HOST, RULES(
        {{ABOVE(BUSY_POLL_MICROSECONDS, 0)}, CHECK_OK,
         "epoll polls the device before it sleeps (net.core.busy_poll is {BUSY_POLL_MICROSECONDS})",
         NULL},
        {{KNOWN(BUSY_POLL_MICROSECONDS)}, CHECK_WARN,
         "busy polling is off (net.core.busy_poll is 0), except in programs that turn it on "
         "themselves", &remedy_busy_poll},
        {{MATCHES(CONFIG_NET_RX_BUSY_POLL, "n")}, CHECK_UNKNOWN,
         "the kernel is built without CONFIG_NET_RX_BUSY_POLL", NULL},
        {{IS(HOST_IS_LIVE, true)}, CHECK_UNKNOWN,
         "{OBSTACLE}; it shows only in the host's own network namespace", NULL})},

    {CHECK_PACKET_SOCKETS, SUBJECT_HOST, RULES(
        {{IS(PACKET_SOCKETS, 0), ABOVE(PACKET_HARMLESS, 0)}, CHECK_OK,
         "no packet socket sees IP traffic ({PACKET_HARMLESS} idle or for other protocols)", NULL},
        {{IS(PACKET_SOCKETS, 0)}, CHECK_OK, "no packet socket is open", NULL},
        {{KNOWN(PACKET_SOCKETS)}, CHECK_WARN,
         "packet sockets are open: {PACKET_SOCKETS}", &remedy_packet_sockets})},

    {CHECK_QDISC, SUBJECT_HOST, RULES(
        {{IS(QDISC_DEVICES, 0)}, CHECK_OK, "no device queues what it sends", NULL},
        {{KNOWN(QDISC_DEVICES)}, CHECK_WARN,
         "packets are queued before they are sent: {QDISC_DEVICES}", &remedy_qdisc},
        {{MATCHES(QDISC_DEFAULT, "noqueue")}, CHECK_OK,
         "the default qdisc is noqueue; a copy does not show each device's own", NULL},
        {{KNOWN(QDISC_DEFAULT)}, CHECK_WARN,
         "the default qdisc is {QDISC_DEFAULT}; a copy does not show each device's own",
         &remedy_qdisc})},

    {CHECK_CONGESTION_CONTROL, SUBJECT_HOST, RULES(
        {{MATCHES(TCP_CONGESTION, "reno")}, CHECK_OK, "TCP uses reno, the cheapest", NULL},
        {{KNOWN(TCP_CONGESTION)}, CHECK_WARN,
         "TCP uses {TCP_CONGESTION}, which does more work than reno", &remedy_congestion})},

    {CHECK_CPU_GOVERNOR, SUBJECT_HOST, RULES(
        {{MATCHES(CPU_GOVERNORS, "performance")}, CHECK_OK,
         "the frequency governor is performance", NULL},
        {{KNOWN(CPU_GOVERNORS)}, CHECK_WARN,
         "the frequency governor is {CPU_GOVERNORS}", &remedy_governor},
        {{ALWAYS}, CHECK_UNKNOWN,
         "no CPU shows a cpufreq governor; in a virtual machine the hypervisor sets the frequency",
         NULL})},

    {CHECK_STEAL, SUBJECT_HOST, RULES(
        {{ABOVE(STEAL_PERCENT, 2)}, CHECK_WARN, STEAL, &remedy_steal},
        {{KNOWN(STEAL_PERCENT)}, CHECK_OK, STEAL, NULL})},

    {CHECK_SECCOMP, SUBJECT_PROCESS, RULES(
        {{IS(SECCOMP_FILTERED, 0)}, CHECK_OK, "no thread has a seccomp filter", NULL},
        {{KNOWN(SECCOMP_FILTERED)}, CHECK_WARN,
         "seccomp checks the system calls of {SECCOMP_FILTERED}", &remedy_seccomp})},

    {CHECK_PINNING, SUBJECT_PROCESS, RULES(
        {{IS(PINNING_UNPINNED, 0), ABOVE(PINNING_SUPERVISORS, 0)}, CHECK_OK,
         "every worker is pinned to one CPU; their parent is not, but it only sleeps", NULL},
        {{IS(PINNING_UNPINNED, 0)}, CHECK_OK, "every thread is pinned to one CPU", NULL},
        {{ABOVE(PINNING_UNPINNED, 0)}, CHECK_WARN,
         "not pinned: {PINNING_UNPINNED} of {PINNING_THREADS} threads; thread {PINNING_FIRST} "
         "may run on CPUs {PINNING_ALLOWED}", &remedy_pinning})},

    {CHECK_DEBUG_INFO, SUBJECT_PROCESS, RULES(
        {{IS(DEBUG_LACKS, LACKS_UNWINDING)}, CHECK_WARN,
         "{DEBUG_PROGRAM} has no unwind tables" LIBRARIES, &remedy_unwinding},
        {{IS(DEBUG_LACKS, LACKS_NAMES)}, CHECK_WARN,
         "{DEBUG_PROGRAM} is stripped: stacks will be whole, but only the functions that it "
         "exports will have names" LIBRARIES, &remedy_debug_info},
        {{IS(DEBUG_LACKS, LACKS_LINES)}, CHECK_WARN,
         "{DEBUG_PROGRAM} has names but no debug information: inlined functions and source lines "
         "will not show" LIBRARIES, &remedy_debug_info},
        {{IS(DEBUG_LACKS, LACKS_NOTHING)}, CHECK_OK,
         "{DEBUG_PROGRAM} has names, unwind tables and debug information" LIBRARIES, NULL})},
};
const size_t host_check_count = COUNT_OF(host_checks);

#define CLOCK_READS "clock reads that entered the kernel"

/* A cost that can be removed entirely warns from a small share. Seccomp and auditing warn from a
 * smaller one, since part of their cost shows under other functions. Interrupts warn only from a
 * large share, since every host takes some. */
const struct profile_rule profile_rules[] = {
    /* nf_hook_slow also calls the hooks of security modules, on a host without a firewall too. */
    {CHECK_NETFILTER, "@netfilter", 0.5, CAUSES(
        {{IS(INPUT_PART, 0), ABOVE(INPUT_OTHER_PART, 0)},
         "calling a security module's hook, with no sign of a firewall", NULL},
        {{ALWAYS}, "the firewall, NAT and connection tracking", &remedy_netfilter_unlisted}),
     {"^(_*nf_(conntrack|ct|nat)_|nft_|br_nf_|(ip|ip6|arp|eb)t_do_table|ip6?table_|ipv[46]_conntrack)",
      "^(apparmor|selinux|smack)_ip(v[46])?_"}},
    {CHECK_SECCOMP, "@seccomp", 0.2, CAUSES(
        {{ALWAYS}, "seccomp filters", &remedy_seccomp}), {NULL}},
    {CHECK_AUDIT, "@audit", 0.2, CAUSES({{ALWAYS}, "system call auditing", &remedy_audit}), {NULL}},
    {CHECK_MITIGATIONS, "@mitigations", 1, CAUSES(
        {{ALWAYS}, "the mitigations' own code (a part of their cost)", &remedy_mitigations}),
     {NULL}},
    {CHECK_PACKET_SOCKETS, "@packet-sockets", 0.5, CAUSES(
        {{ALWAYS}, "copying to packet sockets", &remedy_packet_sockets}), {NULL}},
    {CHECK_QDISC, "@qdisc", 0.5, CAUSES({{ALWAYS}, "queueing disciplines", &remedy_qdisc}), {NULL}},
    {CHECK_INTERRUPTS, "@interrupts", 5, CAUSES(
        {{ALWAYS}, "interrupts and the softirqs that they run", &remedy_interrupts}), {NULL}},
    {CHECK_VDSO, "@clock-syscalls", 0.5, CAUSES(
        {{ABOVE(INPUT_PART, 25)}, "reads of a CPU-time clock, which always enter the kernel",
         &remedy_cpu_clock},
        {{MATCHES(CLOCK_SOURCE, FAST_CLOCKS)}, CLOCK_READS, &remedy_clock_program},
        {{ALWAYS}, CLOCK_READS, &remedy_clock_reads}),
     {"^((posix|process|thread)_cpu_clock_get|cpu_clock_sample|task_sched_runtime)"}},
};
const size_t profile_rule_count = COUNT_OF(profile_rules);
/* clang-format on */
