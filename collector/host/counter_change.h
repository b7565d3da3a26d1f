/* How the kernel's counters changed between two readings. */
#pragma once

#include "collector/host/counters.h"
#include "model/cpu_list.h"

/* A chosen CPU that was online in both readings. */
struct changed_cpu {
    size_t before; /* its index in the `cpus` of each reading */
    size_t after;
    struct cpu_counters change;
};

struct counter_change {
    ARRAY(struct changed_cpu) cpus;
    uint64_t *interrupts; /* for each line of the later reading */
};

/* For `cpus`, NULL or an empty list means every CPU. */
struct counter_change counter_change_between(const struct host_counters *before,
                                             const struct host_counters *after,
                                             const struct cpu_list *cpus);
uint64_t counter_change_sum(const struct counter_change *change, enum cpu_counter counter);
void counter_change_release(struct counter_change *change);

/* 0 if the counter stepped back. */
static inline uint64_t counter_increase(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}
