#include "collector/host/describe.h"

#include "collector/host/counter_change.h"
#include "collector/host/identity.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static void describe_device(const struct device_list *before, const struct device_counters *after,
                            struct facts *facts)
{
    struct device_counters earlier = {0};
    for (size_t i = 0; i < before->devices.count; i++) {
        if (strcmp(before->devices.items[i].name, after->name) == 0) {
            earlier = before->devices.items[i];
        }
    }
    struct device_counters change = *after;
    change.received = counter_increase(earlier.received, after->received);
    change.sent = counter_increase(earlier.sent, after->sent);
    change.dropped = counter_increase(earlier.dropped, after->dropped);
    if (change.received || change.sent || change.dropped) {
        device_counters_store(&change, facts);
    }
}

static void describe_network(const struct host_counters *before, const struct host_counters *after,
                             struct host_files *files, struct facts *facts)
{
    if (before->network.devices.count == 0) {
        return;
    }
    struct device_list late = {0};
    const struct device_list *later = &after->network;
    if (later->devices.count == 0) {
        device_list_parse(&late, host_read_open(files, before->network_file));
        later = &late;
    }
    for (size_t i = 0; i < later->devices.count; i++) {
        describe_device(&before->network, &later->devices.items[i], facts);
    }
    free(late.devices.items);
}

void host_describe_identity(struct facts *facts)
{
    struct host_files files = {0};
    host_identify(&files, facts);
    host_files_release(&files);
}

void host_describe(const struct host_counters *before, const struct host_counters *after,
                   const struct cpu_list *cpus, struct facts *facts)
{
    struct host_files files = {0};
    struct utsname system;
    if (uname(&system) == 0) {
        facts_set(facts, FACT_HOST_NAME, system.nodename);
    }
    describe_network(before, after, &files, facts);
    host_files_release(&files);

    struct counter_change change = counter_change_between(before, after, cpus);
    for (size_t i = 0; i < change.cpus.count; i++) {
        cpu_counters_store(&change.cpus.items[i].change, facts);
    }
    for (size_t i = 0; i < after->interrupts.count; i++) {
        const struct interrupt_line *line = &after->interrupts.items[i];
        if (change.interrupts[i] > 0) {
            char *key = string_format(FACT_INTERRUPT "%s", line->label);
            facts_format(facts, key, "%llu %s", (unsigned long long)change.interrupts[i],
                         line->description);
            free(key);
        }
    }
    if (change.cpus.count > 0) {
        facts_format(facts, FACT_CONTEXT_SWITCHES, "%llu",
                     (unsigned long long)counter_increase(before->context_switches,
                                                          after->context_switches));
    }
    counter_change_release(&change);
}
