#include "analyzer/doctor/remedies.h"

#define TUNING_STUDY                                                                               \
    "\"One JSON server\" is that of Marc Richards's \"Extreme HTTP Performance Tuning\", at up "   \
    "to 1.2 million requests a second. A server that does more for each request gains less: "      \
    "profile experiment measures yours."

#define TSC_RISK                                                                                   \
    "Under Xen, as on older EC2 instances, tsc can run backwards, and a test that sees no such "   \
    "jump does not prove it safe. Do not use it there in production unless the provider vouches "  \
    "for it."

#define NO_KERNEL_STACKS                                                                           \
    "Without kernel stacks a profile misses system calls, interrupts and every cost named here."
#define OPEN_KERNEL_COMMAND "sudo sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0"
#define OPEN_KERNEL_UNDO                                                                           \
    "<<sudo sysctl kernel.perf_event_paranoid={$PERF_PARANOID} "                                   \
    "kernel.kptr_restrict={$KPTR_RESTRICT}>>"
#define OPEN_KERNEL_RISK                                                                           \
    "A security decision: every user could then see kernel addresses, which helps an attack on "   \
    "the kernel."

const struct remedy remedy_perf_access = {
    .cost = NO_KERNEL_STACKS,
    .action = "Run profile as root or with CAP_PERFMON and CAP_SYSLOG, or open the kernel to every "
              "user's profiles.",
    .command = OPEN_KERNEL_COMMAND,
    .undo = OPEN_KERNEL_UNDO,
    .risk = OPEN_KERNEL_RISK,
};

const struct remedy remedy_perf_for_root_only = {
    .cost = NO_KERNEL_STACKS,
    .action =
        "Above 2, Debian's and Ubuntu's kernels want CAP_SYS_ADMIN, and CAP_PERFMON is enough "
        "only at 2 or less. Run profile as root, or open the kernel to every user's profiles.",
    .command = OPEN_KERNEL_COMMAND,
    .undo = OPEN_KERNEL_UNDO,
    .risk = OPEN_KERNEL_RISK,
};

const struct remedy remedy_perf_blocked = {
    .cost = "Nothing can be recorded here. Profiles made elsewhere can still be read.",
    .action = "Run as root. A container's seccomp filter refuses perf_event_open even to root, "
              "unless the container has CAP_PERFMON.",
    .command = "docker run --cap-add PERFMON --cap-add SYSLOG --cap-add SYS_PTRACE IMAGE",
    .risk = "A security decision: the container can then watch the whole host.",
};

const struct remedy remedy_perf_absent = {
    .cost = "Nothing can be recorded here. Profiles made elsewhere can still be read.",
    .action = "Record outside the sandbox, or boot a kernel for which this prints a line:",
    .command = "grep CONFIG_PERF_EVENTS=y /boot/config-$(uname -r)",
    .risk = "A security decision: outside its sandbox, the program can reach the host's kernel.",
};

const struct remedy remedy_kernel_names_for_nobody = {
    .cost = "Kernel frames have no names.",
    .action = "At 2, kernel.kptr_restrict hides them from root too. Lower it, and run as root or "
              "with CAP_SYSLOG.",
    .command = "sudo sysctl kernel.kptr_restrict=1",
    .undo = "<<sudo sysctl kernel.kptr_restrict={$KPTR_RESTRICT}>>",
    .risk = "A security decision: kernel addresses help an attack on the kernel.",
};

const struct remedy remedy_kernel_names_restricted = {
    .cost = "Kernel frames have no names.",
    .action = "Run as root or with CAP_SYSLOG, or show the addresses to every user.",
    .command = "sudo sysctl kernel.kptr_restrict=0",
    .undo = "<<sudo sysctl kernel.kptr_restrict={$KPTR_RESTRICT}>>",
    .risk = OPEN_KERNEL_RISK,
};

const struct remedy remedy_kernel_names = {
    .cost = "Kernel frames have no names.",
    .action = "Run as root or with CAP_SYSLOG, or show the addresses to every user.",
    .command = OPEN_KERNEL_COMMAND,
    .undo = OPEN_KERNEL_UNDO,
    .risk = OPEN_KERNEL_RISK,
};

#define CLOCK_FILES "/sys/devices/system/clocksource/clocksource0"

const struct remedy remedy_clock_source = {
    .cost = "Each gettimeofday and clock_gettime that the vDSO cannot answer is a system call. On "
            "a Xen guest five million took 0.547 s, against 0.123 s with tsc.",
    .action = "Read the clock less often, or use CLOCK_MONOTONIC_COARSE, which needs no system "
              "call with any source. "
              "<<Or switch to {CLOCK_FASTER} (this host offers: {CLOCK_AVAILABLE}); the boot "
              "option clocksource={CLOCK_FASTER} makes that last.>>"
              "<<{!CLOCK_FASTER}This host offers no faster source (only: {CLOCK_AVAILABLE}). If "
              "the kernel gave one up, its log says why:>>"
              "<<{!CLOCK_AVAILABLE}To see whether the host offers a faster source:>>",
    .command = "<<echo {CLOCK_FASTER} | sudo tee " CLOCK_FILES "/current_clocksource>>"
               "<<{!CLOCK_FASTER}{?CLOCK_AVAILABLE}sudo dmesg | grep -i clocksource>>"
               "<<{!CLOCK_AVAILABLE}cat " CLOCK_FILES "/available_clocksource>>",
    .undo =
        "<<{?CLOCK_FASTER}echo {=CLOCK_SOURCE} | sudo tee " CLOCK_FILES "/current_clocksource>>",
    .risk =
        "<<{?CLOCK_FASTER}" TSC_RISK " Where the kernel gave up tsc by itself, dmesg says why.>>"
        "<<{!CLOCK_FASTER}The coarse clock moves only at each timer tick, every 1 to 10 ms.>>",
    .source = "The Xen guest is that of Packagecloud's study of system calls on EC2.",
};

const struct remedy caution_tsc = {.risk = TSC_RISK};

const struct remedy remedy_vdso_unused = {
    .cost = "Every read of the clock is a system call, which takes several times as long.",
    .action = "The clock source is not the cause. Look for the boot option vdso=0, a preloaded "
              "library, or a sandbox or tracer that hides the vDSO. This prints 1 if it is mapped:",
    .command = "grep -c vdso /proc/self/maps",
    .risk = "None for looking. A sandbox may hide the vDSO on purpose.",
};

#define CLOCK_READ_COST                                                                            \
    "Entering and leaving the kernel comes on top of this share. The vDSO answers the same calls " \
    "several times as fast."
#define CLOCK_CALLERS "profile report {$INPUT_FILE|FILE} --callers @clock-syscalls"

const struct remedy remedy_clock_reads = {
    .cost = CLOCK_READ_COST,
    .action = "Either the program makes raw system calls, or the clock source is one that the vDSO "
              "cannot read<< (it was {CLOCK_SOURCE})>>; then use CLOCK_MONOTONIC_COARSE, or a "
              "faster source if the host offers one. To see which it is, on the profiled host:",
    .command = "profile doctor --clock",
    .risk = TSC_RISK,
};

const struct remedy remedy_clock_program = {
    .cost = CLOCK_READ_COST,
    .action = "The clock source was {CLOCK_SOURCE}, which the vDSO can usually read (profile "
              "doctor --clock makes sure). So the program makes raw system calls, or is linked "
              "statically with an old C library. Have it call clock_gettime. To find the places:",
    .command = CLOCK_CALLERS,
    .risk = "None, if you leave the clock source alone. " TSC_RISK,
};

const struct remedy remedy_cpu_clock = {
    .cost = "Only the kernel knows a thread's CPU time, so no vDSO or clock source helps. Entering "
            "and leaving the kernel comes on top of this share.",
    .action = "Call clock() and read the CPUTIME clocks less often, or use CLOCK_MONOTONIC. To "
              "find the places:",
    .command = CLOCK_CALLERS,
    .risk = "CLOCK_MONOTONIC also counts the time in which the thread does not run.",
};

const struct remedy remedy_irq_time = {
    .cost = "The machine is no slower, but top and monitoring can show half or twice the true irq "
            "and softirq time, and cannot be compared with those of a kernel that has the option.",
    .action = "Measure by sampling, or boot a kernel built with CONFIG_IRQ_TIME_ACCOUNTING=y.",
    .command = "sudo profile --all -o all.svg && profile report all.svg --softirq",
    .risk = "None for sampling. The option reads the clock twice more in each interrupt, and "
            "moves the figures that alerts were tuned to.",
};

const struct remedy remedy_mitigations = {
    .cost = "They slow every system call, interrupt and context switch, by more than their own "
            "functions show in a profile. One JSON server gained 28% without them.",
    .action = "Reboot with mitigations=off. On Fedora and RHEL, grubby --update-kernel=ALL "
              "--args=mitigations=off sets it; on Debian and Ubuntu:",
    .command = "echo 'GRUB_CMDLINE_LINUX=\"$GRUB_CMDLINE_LINUX mitigations=off\"' |\n"
               "  sudo tee /etc/default/grub.d/mitigations-off.cfg\n"
               "sudo update-grub",
    .undo = "sudo rm /etc/default/grub.d/mitigations-off.cfg\n"
            "sudo update-grub",
    .risk = "A security decision: any code on the host could then read the memory of the kernel "
            "and of other processes. Only for a host that runs one trusted workload.",
    .source = TUNING_STUDY,
};

const struct remedy remedy_audit = {
    .cost = "Every system call takes the slow path, in and out, even with no rules. One JSON "
            "server gained 11% without auditing and seccomp.",
    .action = "Exempt new processes, then restart the server.",
    .command = "sudo auditctl -A never,task",
    .undo = "sudo auditctl -d never,task",
    .risk = "A security decision: no system call of a new process is logged, which compliance "
            "rules may forbid.",
    .source = TUNING_STUDY,
};

#define NETFILTER_COST                                                                             \
    "Every packet passes the hooks, and NAT and connection tracking look up each one. With "       \
    "Docker's rules loaded, the hooks held 18% of one JSON server's samples even on the host's "   \
    "network, and it gained 22% without iptables."
#define NETFILTER_DOCKER                                                                           \
    "Under Docker, use --network host and start dockerd with --iptables=false. "
#define NETFILTER_LEGACY                                                                           \
    "Legacy iptables keeps its hooks until its tables' modules are unloaded: set each policy to "  \
    "ACCEPT, empty the tables, and run modprobe -r iptable_nat iptable_filter. "
#define NETFILTER_RISK                                                                             \
    "A security decision: removing the rules turns the firewall off, and ends NAT and "            \
    "containers' published ports. Filter elsewhere first, as with a cloud's security groups."

/* xtables-nft-multi is iptables-nft whichever kind the plain commands are. For a table that it
 * cannot save, it writes a comment that begins "# Table", and still succeeds. */
#define SAVE_WITH(program, tables)                                                                 \
    "<<  sudo {NETWORK_ENTER|}xtables-nft-multi " program "-save > " program ".rules &&\n"         \
    "  ! grep -E '^# Table .({" tables "})' " program ".rules &&\n>>"
#define RESTORE_WITH(program, tables)                                                              \
    "<<{?" tables "}sudo {NETWORK_ENTER|}xtables-nft-multi " program "-restore < " program         \
    ".rules\n>>"
#define FOR_EACH_IPTABLES(STEP)                                                                    \
    STEP("iptables", "FIREWALL_IPTABLES")                                                          \
    STEP("ip6tables", "FIREWALL_IP6TABLES")                                                        \
    STEP("ebtables", "FIREWALL_EBTABLES") STEP("arptables", "FIREWALL_ARPTABLES")

/* clang-format off */
const struct remedy remedy_netfilter = {
    .cost = NETFILTER_COST,
    .action = NETFILTER_DOCKER NETFILTER_LEGACY
              "For nftables and iptables-nft, this saves each table with the program that can "
              "restore it, and only then removes them. It overwrites no earlier backup:",
    .command = "(set -C &&\n"
               "<<  echo {FIREWALL_NFT_TABLES} |\n"
               "    xargs -n 2 sudo {NETWORK_ENTER|}nft list table > ruleset.nft &&\n"
               "  sudo {NETWORK_ENTER|}nft --check -f ruleset.nft &&\n>>"
               FOR_EACH_IPTABLES(SAVE_WITH)
               "  sudo {NETWORK_ENTER|}nft flush ruleset)",
    .undo = "<<{?FIREWALL_NFT_TABLES}sudo {NETWORK_ENTER|}nft -f ruleset.nft\n>>"
            FOR_EACH_IPTABLES(RESTORE_WITH),
    .risk = NETFILTER_RISK,
    .source = TUNING_STUDY,
};
/* clang-format on */

const struct remedy remedy_netfilter_legacy = {
    .cost = NETFILTER_COST,
    .action = NETFILTER_DOCKER NETFILTER_LEGACY
    "First save the rules, for iptables-restore and ip6tables-restore:",
    .command = "(set -C &&\n"
               "  sudo {NETWORK_ENTER|}xtables-legacy-multi iptables-save > iptables.rules &&\n"
               "  sudo {NETWORK_ENTER|}xtables-legacy-multi ip6tables-save > ip6tables.rules)",
    .risk = NETFILTER_RISK,
    .source = TUNING_STUDY,
};

const struct remedy remedy_netfilter_unsavable = {
    .cost = NETFILTER_COST,
    .action =
        NETFILTER_DOCKER "Some of these tables cannot be saved in a form that can be restored, so "
                         "remove them only through the service that made them. To see them:",
    .command = "sudo {NETWORK_ENTER|}nft list tables",
    .risk = NETFILTER_RISK,
    .source = TUNING_STUDY,
};

const struct remedy remedy_netfilter_unlisted = {
    .cost = NETFILTER_COST,
    .action = NETFILTER_DOCKER "How to save the rules before removing them depends on the program "
                               "that made them. On the host itself, this gives the commands:",
    .command = "sudo profile doctor<<{?NETWORK_ENTER} --pid {PROCESS_PID}>>",
    .risk = NETFILTER_RISK,
    .source = TUNING_STUDY,
};

const struct remedy remedy_irq_affinity = {
    .cost =
        "A packet that arrives on one CPU and is read on another misses the cache and needs a "
        "wake-up. One JSON server, whose workers were already pinned, gained 38% from interrupt "
        "affinity, XPS and steering each connection to its CPU's worker, all together.",
    .action = "Keep irqbalance from running. Give each queue's interrupt the CPU of the worker "
              "that serves it, and map each transmit queue to that CPU (XPS). RPS helps only where "
              "there are fewer queues than CPUs. For the first queue:",
    .command = "<<{?IRQ_BALANCER}sudo systemctl stop irqbalance\n>>"
               "echo 0 | sudo tee /proc/irq/{IRQ_FIRST|NUMBER}/smp_affinity_list"
               "<<\necho 1 | sudo tee /sys/class/net/{$XPS_DEVICE}/queues/tx-0/xps_cpus>>",
    .undo = "<<echo {=IRQ_FIRST_MASK} | sudo tee /proc/irq/{IRQ_FIRST}/smp_affinity\n>>"
            "<<echo {=XPS_MASK} | sudo tee /sys/class/net/{$XPS_DEVICE}/queues/tx-0/xps_cpus\n>>"
            "<<{?IRQ_BALANCER}sudo systemctl start irqbalance>>",
    .risk = "Nothing moves interrupts off an overloaded CPU any more, and a reboot undoes it.",
    .source = TUNING_STUDY,
};

#define BUSY_POLL_COMMAND "sudo sysctl net.core.busy_poll=1"
#define BUSY_POLL_RISK                                                                             \
    "Polling burns CPU time and power while there is nothing to do, and more so with a higher "    \
    "value. It pays only on a busy server whose workers each have their own queue."
#define MODERATION_AND_POLLING_GAIN                                                                \
    "One JSON server, whose packets already stayed on one CPU, gained 14% from adaptive "          \
    "interrupt moderation alone, and 28% with busy polling as well."

const struct remedy remedy_busy_poll = {
    .cost = "Under heavy load, interrupts keep breaking into the server's "
            "work. " MODERATION_AND_POLLING_GAIN " It then took a tenth as many interrupts.",
    .action = "Let epoll poll the device's queue before it sleeps.",
    .command = BUSY_POLL_COMMAND,
    .undo = "sudo sysctl net.core.busy_poll={$BUSY_POLL_MICROSECONDS}",
    .risk = BUSY_POLL_RISK,
    .source = TUNING_STUDY,
};

const struct remedy remedy_interrupts = {
    .cost = "Most of this share is the packets' own work, which stays; what goes is the breaking "
            "in. " MODERATION_AND_POLLING_GAIN,
    .action = "Have the device interrupt less often, and let epoll poll its queue.",
    .command = "sudo ethtool -C {$INPUT_DEVICE|DEVICE} adaptive-rx on\n" BUSY_POLL_COMMAND,
    .risk = BUSY_POLL_RISK " Moderation delays packets under load; the adaptive kind stops doing "
                           "so when the load is light.",
    .source = TUNING_STUDY,
};

const struct remedy remedy_packet_sockets = {
    .cost = "Each packet is offered to each such socket, even if its filter drops them all. A DHCP "
            "client's held 4.5% of one JSON server's samples, and it gained 6% without it.",
    .action = "End the owner, often dhclient or a forgotten tcpdump. To list the owners:",
    .command = "sudo {NETWORK_ENTER|}ss --packet --processes",
    .risk = "Without its DHCP client a host loses its address when the lease ends, unless the "
            "address is made permanent first. Ending an intrusion detector is a security decision.",
    .source = TUNING_STUDY,
};

const struct remedy remedy_qdisc = {
    .cost = "Each packet sent takes the qdisc's lock. One JSON server spent 5% of its samples "
            "there, and gained 2% with noqueue, since part of the cost moved elsewhere.",
    .action = "Send straight to the device.",
    .command = "sudo {NETWORK_ENTER|}tc qdisc replace dev {$QDISC_FIRST|DEVICE} root noqueue",
    .undo = "<<{?QDISC_IS_DEFAULT}sudo {NETWORK_ENTER|}tc qdisc del dev {$QDISC_FIRST} root>>",
    .risk = "Shaping and fair queueing end, and a packet is dropped whenever the device's ring is "
            "full.<<{!QDISC_IS_DEFAULT} A qdisc that was set by hand is lost with its classes and "
            "filters, and tc cannot save them: have the commands that made it at hand.>>",
    .source = TUNING_STUDY,
};

const struct remedy remedy_congestion = {
    .cost = "A little for each acknowledgement: reno was part of one JSON server's last 4%.",
    .action = "Within a data centre, use reno.",
    .command = "sudo {NETWORK_ENTER|}sysctl net.ipv4.tcp_congestion_control=reno",
    .undo = "<<sudo {NETWORK_ENTER|}sysctl net.ipv4.tcp_congestion_control={=TCP_CONGESTION}>>",
    .risk = "reno is far slower over long or lossy paths. Keep what you have for clients on the "
            "internet.",
    .source = TUNING_STUDY,
};

const struct remedy remedy_governor = {
    .cost = "The CPU speeds up only once load has arrived, which adds latency and makes "
            "measurements vary.",
    .action = "Keep every CPU at full speed.",
    .command = "echo performance | sudo tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor",
    .undo =
        "<<echo {=CPU_GOVERNOR} | sudo tee /sys/devices/system/cpu/cpu*/cpufreq/scaling_governor>>",
    .risk = "More power and heat.",
};

const struct remedy remedy_steal = {
    .cost = "The hypervisor ran something else while this host had work. That adds latency, and "
            "noise to every measurement.",
    .action = "Move to dedicated CPUs, or off a burstable instance. To see whether it goes on, "
              "watch the st column:",
    .command = "vmstat 1 10",
    .risk = "Dedicated CPUs cost more.",
};

const struct remedy remedy_seccomp = {
    .cost = "Every system call takes the slow path, and many run the filter. One JSON server "
            "gained 11% without seccomp and auditing.",
    .action = "A filter cannot be removed, so start the server without it. Under systemd, "
              "SystemCallFilter= and the Restrict and Protect settings add them. Under Docker:",
    .command = "docker run --security-opt seccomp=unconfined IMAGE",
    .risk = "A security decision: a server that is broken into can then use every system call.",
    .source = TUNING_STUDY,
};

const struct remedy remedy_pinning = {
    .cost = "A thread that moves leaves its cache, and the CPU on which its packets "
            "arrive. One JSON server's workers were pinned throughout, so pinning's own gain was "
            "not measured; interrupt affinity, XPS and steering, which build on it, gained 38%.",
    .action = "Run one worker for each CPU, and pin each to its own. For that thread:",
    .command = "sudo taskset --cpu-list --pid {PINNING_CPU} {PINNING_FIRST}",
    .undo = "sudo taskset --cpu-list --pid {$PINNING_ALLOWED} {PINNING_FIRST}",
    .risk = "A pinned thread waits for its CPU even while others are idle. Do not pin more busy "
            "threads than there are CPUs.",
    .source = TUNING_STUDY,
};

const struct remedy remedy_debug_info = {
    .cost = "It costs the program nothing, but its profile says less.",
    .action = "Build with -g and do not strip, or install the debug package. On Debian and Ubuntu "
              "this names it (from debian-goodies):",
    .command = "find-dbgsym-packages {PROCESS_PID|PID}",
    .risk = "None but disk space: debug information is never loaded.",
};

const struct remedy remedy_unwinding = {
    .cost = "Its stacks will be cut short, unless it keeps frame pointers.",
    .action = "Build it with unwind tables.",
    .command = "make CFLAGS='-O2 -g -fasynchronous-unwind-tables'",
    .risk = "None but a slightly larger file.",
};

const struct remedy remedy_record_kernel = {
    .action = "Record time on the CPU as root, so that the profile has named kernel stacks.",
    .command = "sudo profile --pid PID",
};
