/* How a host's facts and counters are spelled among a profile's facts.
 *
 *     host.NAME, config.OPTION, mitigation.NAME   what the host is; `diff` compares these
 *     counters.cpuN                               a CPU's counters, as "user=12 idle=80 NET_RX=7"
 *     counters.interrupt.LABEL                    "COUNT DESCRIPTION", over the sampled CPUs
 *     counters.device.NAME                        "received=1 sent=2 dropped=0", in packets
 *
 * Counters are changes during the recording, and what did not change is left out. */
#pragma once

#include "model/facts.h"

#define FACT_KERNEL "host.kernel"
#define FACT_CPU_MODEL "host.cpu"
#define FACT_ONLINE_CPUS "host.online-cpus"
#define FACT_CLOCK_SOURCE "host.clocksource"
#define FACT_BOOT_OPTIONS "host.boot-options" /* only those that bear on performance */
#define FACT_CONFIG "config."                 /* the value is "n" for an option that is not set */
#define FACT_IRQ_TIME_ACCOUNTING FACT_CONFIG "CONFIG_IRQ_TIME_ACCOUNTING"
#define FACT_TICK_RATE FACT_CONFIG "CONFIG_HZ"
#define FACT_MITIGATION "mitigation."
#define FACT_CPU_COUNTERS "counters.cpu"
#define FACT_INTERRUPT "counters.interrupt."
#define FACT_DEVICE "counters.device."
#define FACT_CONTEXT_SWITCHES "counters.context-switches" /* of the whole host */

/* In the kernel's order, which is part of its interface. */
enum softirq_vector {
    SOFTIRQ_HI,
    SOFTIRQ_TIMER,
    SOFTIRQ_NET_TX,
    SOFTIRQ_NET_RX,
    SOFTIRQ_BLOCK,
    SOFTIRQ_IRQ_POLL,
    SOFTIRQ_TASKLET,
    SOFTIRQ_SCHED,
    SOFTIRQ_HRTIMER,
    SOFTIRQ_RCU,
    SOFTIRQ_VECTORS
};

enum cpu_counter {
    /* The columns of /proc/stat, in hundredths of a second. */
    COUNTER_USER,
    COUNTER_NICE,
    COUNTER_SYSTEM,
    COUNTER_IDLE,
    COUNTER_IOWAIT,
    COUNTER_IRQ,
    COUNTER_SOFTIRQ,
    COUNTER_STEAL,
    COUNTER_TIMES,

    COUNTER_INTERRUPTS = COUNTER_TIMES,
    /* From /proc/net/softnet_stat. */
    COUNTER_PACKETS,
    COUNTER_DROPPED,
    COUNTER_SQUEEZED, /* times that net_rx_action ran out of budget with work left */
    /* The first of the counts of runs, one for each softirq_vector. */
    COUNTER_VECTORS,
    CPU_COUNTERS = COUNTER_VECTORS + SOFTIRQ_VECTORS
};

struct cpu_counters {
    int cpu;
    uint64_t values[CPU_COUNTERS];
};

struct device_counters {
    char name[16];
    uint64_t received; /* packets */
    uint64_t sent;
    uint64_t dropped;
};

/* As /proc/softirqs has it: "NET_RX". */
const char *softirq_name(enum softirq_vector vector);
/* The sum of the columns of /proc/stat. */
uint64_t cpu_counters_time(const struct cpu_counters *counters);

void cpu_counters_store(const struct cpu_counters *counters, struct facts *facts);
/* False for a fact that does not hold a CPU's counters. */
bool cpu_counters_load(struct cpu_counters *counters, const struct fact *fact);
void device_counters_store(const struct device_counters *counters, struct facts *facts);
/* False for a fact that does not hold a device's counters. */
bool device_counters_load(struct device_counters *counters, const struct fact *fact);
