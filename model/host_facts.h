/* How a host's facts and counters are spelled among a profile's facts.
 *
 *     host.NAME, config.OPTION, mitigation.NAME   what the host is; `diff` compares these
 *     counters.cpuN                               a CPU's counters, as "user=12 idle=80 NET_RX=7"
 *     counters.interrupt.LABEL                    "COUNT DESCRIPTION", over the sampled CPUs
 *     counters.device.NAME                        "received=1 sent=2 dropped=0", in packets
 *     counters.timeline                           "END:USER,SYSTEM,SOFTIRQ,IRQ,IDLE,STEAL ..."
 *
 * Counters are changes during the recording, and what did not change is left out. */
#pragma once

#include "model/facts.h"

#define FACT_HOST_NAME "hostname"
#define FACT_LABEL "label." /* from --label */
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
#define FACT_CPU_TIMELINE "counters.timeline"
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

enum cpu_state {
    CPU_USER, /* with nice */
    CPU_SYSTEM,
    CPU_SOFTIRQ,
    CPU_IRQ,
    CPU_IDLE, /* with iowait */
    CPU_STEAL,
    CPU_STATES
};

/* It starts where the one before it ends, and the first at the start of the recording. */
struct cpu_interval {
    uint64_t end_ms;            /* from the start of the recording */
    uint64_t times[CPU_STATES]; /* in hundredths of a second, summed over the sampled CPUs */
};

/* What the sampled CPUs did, for every process and not only for the targets. An interval lasts
 * about a second, or 2, 4, 8... seconds in a long recording; the last may be shorter. */
struct cpu_timeline {
    ARRAY(struct cpu_interval) intervals;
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

void cpu_timeline_store(const struct cpu_timeline *timeline, struct facts *facts);
/* Empty if the fact is missing or malformed. Each interval ends later than the one before. */
struct cpu_timeline cpu_timeline_load(const struct facts *facts);
void cpu_timeline_release(struct cpu_timeline *timeline);
