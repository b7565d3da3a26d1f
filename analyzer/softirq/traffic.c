#include "analyzer/softirq/traffic.h"

#include "model/base/text.h"
#include "model/host_facts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICES_SHOWN = 5,
    INTERRUPTS_SHOWN = 3,
};

struct counted_fact {
    uint64_t count;
    const struct fact *fact;
};

struct counted_facts {
    ARRAY(struct counted_fact) counters;
};

static int by_falling_count(const void *first, const void *second)
{
    const struct counted_fact *one = first;
    const struct counted_fact *other = second;
    int order = (one->count < other->count) - (one->count > other->count);
    return order != 0 ? order : strcmp(one->fact->key, other->fact->key);
}

static void sort_counters(struct counted_facts *list)
{
    if (list->counters.count > 1) {
        qsort(list->counters.items, list->counters.count, sizeof(struct counted_fact),
              by_falling_count);
    }
}

static void explain_devices(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    struct counted_facts list = {0};
    struct device_counters device;
    for (size_t i = 0; i < profile->facts.count; i++) {
        if (device_counters_load(&device, &profile->facts.items[i])) {
            ARRAY_PUSH(list.counters, {device.received + device.sent, &profile->facts.items[i]});
        }
    }
    sort_counters(&list);
    for (size_t i = 0; i < list.counters.count && i < DEVICES_SHOWN; i++) {
        device_counters_load(&device, list.counters.items[i].fact);
        ARRAY_PUSH(breakdown->explanations,
                   string_format("Packets on %s: %s received, %s sent, %s dropped.", device.name,
                                 grouped(device.received).digits, grouped(device.sent).digits,
                                 grouped(device.dropped).digits));
    }
    free(list.counters.items);
}

static void explain_backlog(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    uint64_t dropped = 0;
    uint64_t squeezed = 0;
    for (size_t i = 0; i < profile->facts.count; i++) {
        struct cpu_counters counters;
        if (cpu_counters_load(&counters, &profile->facts.items[i])) {
            dropped += counters.values[COUNTER_DROPPED];
            squeezed += counters.values[COUNTER_SQUEEZED];
        }
    }
    if (squeezed > 0) {
        ARRAY_PUSH(breakdown->explanations,
                   string_format("Runs of net_rx_action that left work undone: %s "
                                 "(net.core.netdev_budget and netdev_budget_usecs).",
                                 grouped(squeezed).digits));
    }
    if (dropped > 0) {
        ARRAY_PUSH(breakdown->explanations, string_format("Packets that a full backlog dropped: %s "
                                                          "(net.core.netdev_max_backlog).",
                                                          grouped(dropped).digits));
    }
}

/* In /proc/interrupts, a numbered interrupt's description ends with its device's name, which is
 * all that is shown. Others, such as LOC, show their whole description. */
static void add_interrupt(struct text *line, const struct counted_fact *counter)
{
    const char *label = fact_name_under(counter->fact, FACT_INTERRUPT);
    const char *value = counter->fact->value;
    const char *name = isdigit((unsigned char)*label) ? strrchr(value, ' ') : strchr(value, ' ');
    text_add_format(line, "%s from %s (%s)", grouped(counter->count).digits, label,
                    name ? name + 1 : "");
}

static void explain_interrupts(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    struct counted_facts list = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < profile->facts.count; i++) {
        const struct fact *fact = &profile->facts.items[i];
        if (fact_name_under(fact, FACT_INTERRUPT)) {
            ARRAY_PUSH(list.counters, {strtoull(fact->value, NULL, 10), fact});
            total += list.counters.items[list.counters.count - 1].count;
        }
    }
    sort_counters(&list);
    if (total > 0) {
        struct text line = {0};
        text_add_format(&line, "Interrupts: %s in %.1f s. The most:", grouped(total).digits,
                        (double)profile->origin.duration_ns / 1e9);
        for (size_t i = 0; i < list.counters.count && i < INTERRUPTS_SHOWN; i++) {
            text_add_string(&line, i > 0 ? "; " : " ");
            add_interrupt(&line, &list.counters.items[i]);
        }
        text_add_char(&line, '.');
        ARRAY_PUSH(breakdown->explanations, line.bytes);
    }
    free(list.counters.items);
}

void softirq_traffic_explain(struct softirq_breakdown *breakdown, const struct profile *profile)
{
    explain_devices(breakdown, profile);
    explain_backlog(breakdown, profile);
    explain_interrupts(breakdown, profile);
}
