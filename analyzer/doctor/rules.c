/* The facts named here are those of collector/doctor/inspection.h and model/host_facts.h. */
#include "analyzer/doctor/rules.h"

#define RULES(...) ((const struct host_rule[]){__VA_ARGS__, {{NULL}, CHECK_UNKNOWN, NULL, NULL}})

#define PARANOID "<< (kernel.perf_event_paranoid is {perf.paranoid})>>"
#define CLOCK_SOURCE "the clock source is {host.clocksource}"
#define SLOW_CLOCKS "@(hpet|acpi_pm|pit|jiffies|refined-jiffies)"
#define FAST_CLOCKS "@(tsc|kvm-clock|hyperv_clocksource_tsc_page|arch_sys_counter)"
#define BEFORE_4_15 "@([23].*|4.@([0-9]|1[0-4])?([!0-9]*))"
#define CLOCK_TIMES "{clock.library-ns} ns (a system call: {clock.kernel-ns} ns)"
#define STEERING "<<; {irq.steering}>>"
#define STEAL "since boot, {steal.percent}% of the time that the CPUs had work was stolen"
#define LIBRARIES "<<; these libraries name only what they export: {debug.stripped-libraries}>>"

/* clang-format off */
const struct host_check host_checks[] = {
    {"perf-access", SUBJECT_HOST, RULES(
        {{"perf.error=EACCES", "perf.paranoid>2"}, CHECK_WARN,
         "only root can sample" PARANOID, &remedy_perf_access},
        {{"perf.error=ENOSYS"}, CHECK_WARN,
         "this kernel or sandbox has no perf_event_open", &remedy_perf_absent},
        {{"perf.reach=none"}, CHECK_WARN,
         "perf_event_open is refused with {perf.error}" PARANOID, &remedy_perf_blocked},
        {{"perf.reach=user"}, CHECK_WARN,
         "only user stacks of your own processes can be sampled" PARANOID, &remedy_perf_access},
        {{"perf.kernel-names=no"}, CHECK_WARN,
         "kernel stacks can be sampled, but /proc/kallsyms hides their addresses",
         &remedy_kernel_names},
        {{"perf.reach=kernel"}, CHECK_OK,
         "your own processes can be sampled with their kernel stacks, by {perf.event}, but not "
         "whole CPUs" PARANOID, NULL},
        {{"perf.reach=cpus"}, CHECK_OK,
         "whole CPUs can be sampled, with kernel stacks, by {perf.event}", NULL},
        {{"perf.paranoid>2"}, CHECK_WARN,
         "only root may be able to sample" PARANOID, &remedy_perf_access},
        {{"perf.paranoid>1"}, CHECK_WARN,
         "only root can sample kernel stacks" PARANOID, &remedy_perf_access},
        {{"perf.paranoid=*"}, CHECK_OK,
         "any user can sample their processes' kernel stacks" PARANOID, NULL})},

    {"clocksource", SUBJECT_CLOCK, RULES(
        {{"host.clocksource=xen", "clock.in-vdso=yes"}, CHECK_OK,
         CLOCK_SOURCE ", and this kernel reads it in the vDSO", &note_tsc},
        {{"host.clocksource=xen"}, CHECK_WARN,
         CLOCK_SOURCE ", which the vDSO cannot read before Linux 4.15, nor later unless Xen marks "
         "it stable", &remedy_clock_source},
        {{"host.clocksource=" SLOW_CLOCKS}, CHECK_WARN,
         CLOCK_SOURCE ", which the vDSO cannot read", &remedy_clock_source},
        {{"host.clocksource=!(tsc)", "clock.in-vdso=no"}, CHECK_WARN,
         CLOCK_SOURCE ", and reading it enters the kernel", &remedy_clock_source},
        {{"host.clocksource=tsc", "clock.hypervisor=xen"}, CHECK_OK,
         CLOCK_SOURCE ", which is fast, but under Xen it can run backwards", &note_tsc},
        {{"host.clocksource=" FAST_CLOCKS}, CHECK_OK, CLOCK_SOURCE, &note_tsc},
        {{"host.clocksource=*", "clock.in-vdso=yes"}, CHECK_OK, CLOCK_SOURCE, NULL},
        {{"host.clocksource=*"}, CHECK_UNKNOWN,
         CLOCK_SOURCE ", and only the running host can show whether the vDSO reads it", NULL})},

    {"vdso", SUBJECT_CLOCK, RULES(
        {{"clock.in-vdso=yes"}, CHECK_OK,
         "clock_gettime stays in the vDSO: " CLOCK_TIMES, &note_tsc},
        {{"clock.in-vdso=no", "host.clocksource=tsc"}, CHECK_WARN,
         "clock_gettime enters the kernel although " CLOCK_SOURCE ": " CLOCK_TIMES,
         &remedy_vdso_unused},
        {{"clock.in-vdso=no"}, CHECK_WARN,
         "clock_gettime enters the kernel: " CLOCK_TIMES, &remedy_clock_source},
        {{"host.clocksource=" SLOW_CLOCKS}, CHECK_WARN,
         "with {host.clocksource}, every read of the clock enters the kernel", &remedy_clock_source},
        {{"host.clocksource=xen", "host.kernel=" BEFORE_4_15}, CHECK_WARN,
         "with xen on Linux {host.kernel}, every read of the clock enters the kernel",
         &remedy_clock_source},
        {{"survey.live=no"}, CHECK_UNKNOWN,
         "clock reads can be timed only on the host itself, with profile doctor --clock", NULL})},

    {"irq-time-accounting", SUBJECT_HOST, RULES(
        {{"config.CONFIG_IRQ_TIME_ACCOUNTING=y", "host.boot-options=*tsc=noirqtime*"}, CHECK_WARN,
         "CONFIG_IRQ_TIME_ACCOUNTING is set, but the boot option tsc=noirqtime turns it off",
         &remedy_irq_time},
        {{"config.CONFIG_IRQ_TIME_ACCOUNTING=y", "host.clocksource=@(hpet|acpi_pm)"}, CHECK_UNKNOWN,
         "CONFIG_IRQ_TIME_ACCOUNTING is set, but the kernel turns it off if it finds the TSC "
         "unstable, and " CLOCK_SOURCE, NULL},
        {{"config.CONFIG_IRQ_TIME_ACCOUNTING=y"}, CHECK_OK,
         "CONFIG_IRQ_TIME_ACCOUNTING is set: /proc/stat times every interrupt and softirq, so its "
         "figures cannot be compared with those of a kernel without it", NULL},
        {{"config.CONFIG_IRQ_TIME_ACCOUNTING=n"}, CHECK_WARN,
         "CONFIG_IRQ_TIME_ACCOUNTING is not set: /proc/stat estimates irq and softirq time from "
         "what the timer tick<< ({config.CONFIG_HZ} a second)>> happens to interrupt",
         &remedy_irq_time},
        {{NULL}, CHECK_UNKNOWN,
         "the kernel's configuration cannot be read whole from /proc/config.gz or "
         "/boot/config-{host.kernel|RELEASE}", NULL})},

    {"mitigations", SUBJECT_HOST, RULES(
        {{"mitigations.active=none"}, CHECK_OK,
         "no speculative-execution mitigation that costs time is on", NULL},
        {{"mitigations.active=*"}, CHECK_WARN,
         "speculative-execution mitigations are on: {mitigations.active}", &remedy_mitigations})},

    {"audit", SUBJECT_HOST, RULES(
        {{"audit.state=absent"}, CHECK_OK, "the kernel is built without system call auditing", NULL},
        {{"audit.state=disabled"}, CHECK_OK, "auditing is off", NULL},
        {{"audit.state=exempt"}, CHECK_OK,
         "auditing is on, but a never,task rule exempts the processes started since", NULL},
        {{"audit.state=enabled"}, CHECK_WARN,
         "system calls are audited, with {audit.rules}", &remedy_audit},
        {{"audit.state=likely"}, CHECK_WARN,
         "{audit.evidence}, so system calls are audited unless a never,task rule exempts them",
         &remedy_audit})},

    {"netfilter", SUBJECT_HOST, RULES(
        {{"netfilter.active=none"}, CHECK_OK, "no nftables chain or iptables table is hooked", NULL},
        {{"netfilter.active=*"}, CHECK_WARN,
         "packets pass through netfilter: {netfilter.active}", &remedy_netfilter},
        {{"netfilter.likely=*"}, CHECK_WARN,
         "netfilter seems to be in use, though its rules cannot be listed: {netfilter.likely}",
         &remedy_netfilter})},

    {"irq-affinity", SUBJECT_HOST, RULES(
        {{"host.online-cpus=+([0-9])"}, CHECK_OK, "there is only one CPU", NULL},
        {{"irq.balancer=*"}, CHECK_WARN,
         "irqbalance (pid {irq.balancer}) moves interrupts between CPUs" STEERING,
         &remedy_irq_affinity},
        {{"irq.roaming=!(none)"}, CHECK_WARN,
         "not tied to one CPU: network IRQ {irq.roaming}" STEERING,
         &remedy_irq_affinity},
        {{"irq.crowded-cpu=*"}, CHECK_WARN,
         "all {irq.queues} network queues interrupt CPU {irq.crowded-cpu}" STEERING,
         &remedy_irq_affinity},
        {{"irq.roaming=none", "survey.every-process=yes"}, CHECK_OK,
         "each network queue interrupts one CPU, and irqbalance is not running" STEERING, NULL},
        {{"irq.roaming=none"}, CHECK_UNKNOWN,
         "each network queue interrupts one CPU, but not every process can be seen, so irqbalance "
         "may yet move them" STEERING, NULL},
        {{NULL}, CHECK_UNKNOWN, "{why.irq-affinity}" STEERING, NULL})},

    {"busy-poll", SUBJECT_HOST, RULES(
        {{"busy-poll.microseconds>0"}, CHECK_OK,
         "epoll polls the device before it sleeps (net.core.busy_poll is {busy-poll.microseconds})",
         NULL},
        {{"busy-poll.microseconds=*"}, CHECK_WARN,
         "busy polling is off (net.core.busy_poll is 0), except in programs that turn it on "
         "themselves", &remedy_busy_poll},
        {{"config.CONFIG_NET_RX_BUSY_POLL=n"}, CHECK_UNKNOWN,
         "the kernel is built without CONFIG_NET_RX_BUSY_POLL", NULL},
        {{"survey.live=yes"}, CHECK_UNKNOWN,
         "{why.busy-poll}; it shows only in the host's own network namespace", NULL})},

    {"packet-sockets", SUBJECT_HOST, RULES(
        {{"packet.sockets=none", "packet.harmless>0"}, CHECK_OK,
         "no packet socket sees IP traffic ({packet.harmless} idle or for other protocols)", NULL},
        {{"packet.sockets=none"}, CHECK_OK, "no packet socket is open", NULL},
        {{"packet.sockets=*"}, CHECK_WARN,
         "packet sockets are open: {packet.sockets}", &remedy_packet_sockets})},

    {"qdisc", SUBJECT_HOST, RULES(
        {{"qdisc.devices=none"}, CHECK_OK, "no device queues what it sends", NULL},
        {{"qdisc.devices=*"}, CHECK_WARN,
         "packets are queued before they are sent: {qdisc.devices}", &remedy_qdisc},
        {{"qdisc.default=noqueue"}, CHECK_OK,
         "the default qdisc is noqueue; a copy does not show each device's own", NULL},
        {{"qdisc.default=*"}, CHECK_WARN,
         "the default qdisc is {qdisc.default}; a copy does not show each device's own",
         &remedy_qdisc})},

    {"congestion-control", SUBJECT_HOST, RULES(
        {{"tcp.congestion=reno"}, CHECK_OK, "TCP uses reno, the cheapest", NULL},
        {{"tcp.congestion=*"}, CHECK_WARN,
         "TCP uses {tcp.congestion}, which does more work than reno", &remedy_congestion})},

    {"cpu-governor", SUBJECT_HOST, RULES(
        {{"cpu.governors=performance"}, CHECK_OK, "the frequency governor is performance", NULL},
        {{"cpu.governors=*"}, CHECK_WARN,
         "the frequency governor is {cpu.governors}", &remedy_governor},
        {{NULL}, CHECK_UNKNOWN,
         "no CPU shows a cpufreq governor; in a virtual machine the hypervisor sets the frequency",
         NULL})},

    {"steal", SUBJECT_HOST, RULES(
        {{"steal.percent>2"}, CHECK_WARN, STEAL, &remedy_steal},
        {{"steal.percent=*"}, CHECK_OK, STEAL, NULL})},

    {"seccomp", SUBJECT_PROCESS, RULES(
        {{"seccomp.filtered=none"}, CHECK_OK, "no thread has a seccomp filter", NULL},
        {{"seccomp.filtered=*"}, CHECK_WARN,
         "seccomp checks the system calls of {seccomp.filtered}", &remedy_seccomp})},

    {"pinning", SUBJECT_PROCESS, RULES(
        {{"pinning.roaming=0", "pinning.supervisors>0"}, CHECK_OK,
         "every worker is pinned to one CPU; their parent is not, but it only sleeps", NULL},
        {{"pinning.roaming=0"}, CHECK_OK, "every thread is pinned to one CPU", NULL},
        {{"pinning.roaming>0"}, CHECK_WARN,
         "not pinned: {pinning.roaming} of {pinning.threads} threads; thread {pinning.first} may run "
         "on CPUs {pinning.allowed}", &remedy_pinning})},

    {"debug-info", SUBJECT_PROCESS, RULES(
        {{"debug.lacks=unwinding"}, CHECK_WARN,
         "{debug.program} has no unwind tables" LIBRARIES, &remedy_unwinding},
        {{"debug.lacks=names"}, CHECK_WARN,
         "{debug.program} is stripped: stacks will be whole, but only the functions that it exports "
         "will have names" LIBRARIES, &remedy_debug_info},
        {{"debug.lacks=lines"}, CHECK_WARN,
         "{debug.program} has names but no debug information: inlined functions and source lines "
         "will not show" LIBRARIES, &remedy_debug_info},
        {{"debug.lacks=nothing"}, CHECK_OK,
         "{debug.program} has names, unwind tables and debug information" LIBRARIES, NULL})},

    {NULL, SUBJECT_HOST, NULL},
};

#define CAUSES(...) ((const struct cause[]){__VA_ARGS__})
#define CLOCK_READS "clock reads that entered the kernel"

/* What can be removed whole is worth naming from a small share, and seccomp and auditing from a
 * smaller, since their slow path shows under other names. Some interrupts always come. */
const struct profile_rule profile_rules[] = {
    {"netfilter", "@netfilter", 0.5, CAUSES(
        {NULL, "the firewall, NAT and connection tracking", &remedy_netfilter}), NULL},
    {"seccomp", "@seccomp", 0.2, CAUSES({NULL, "seccomp filters", &remedy_seccomp}), NULL},
    {"audit", "@audit", 0.2, CAUSES({NULL, "system call auditing", &remedy_audit}), NULL},
    {"mitigations", "@mitigations", 1, CAUSES(
        {NULL, "the mitigations' own code (a part of their cost)", &remedy_mitigations}),
     NULL},
    {"packet-sockets", "@packet-sockets", 0.5, CAUSES(
        {NULL, "copying to packet sockets", &remedy_packet_sockets}), NULL},
    {"qdisc", "@qdisc", 0.5, CAUSES({NULL, "queueing disciplines", &remedy_qdisc}), NULL},
    {"interrupts", "@interrupts", 5, CAUSES(
        {NULL, "interrupts and the softirqs that they run", &remedy_interrupts}), NULL},
    {"vdso", "@clock-syscalls", 0.5, CAUSES(
        {"input.part>25", "reads of a CPU-time clock, which always enter the kernel",
         &remedy_cpu_clock},
        {"host.clocksource=" FAST_CLOCKS, CLOCK_READS, &remedy_clock_program},
        {"host.clocksource=*", CLOCK_READS, &remedy_clock_source},
        {NULL, CLOCK_READS, &remedy_clock_reads}),
     "^((posix|process|thread)_cpu_clock_get|cpu_clock_sample|task_sched_runtime)"},
    {NULL, NULL, 0, NULL, NULL},
};
/* clang-format on */
