/* Finds which CPUs take the interrupts of network receive queues, and whether irqbalance runs. */
#include "collector/doctor/inspectors.h"

#include "collector/host/queue_interrupts.h"
#include "model/cpu_list.h"
#include "model/row_table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A mask is hexadecimal, in groups of 32 bits with commas between. */
static void parse_mask(struct cpu_list *cpus, const char *mask)
{
    int first = 0;
    for (size_t i = strlen(mask); i-- > 0;) {
        if (!isxdigit((unsigned char)mask[i])) {
            continue;
        }
        long digit = strtol((char[]){mask[i], '\0'}, NULL, 16);
        for (int bit = 0; bit < 4; bit++) {
            if (digit & (1 << bit)) {
                ARRAY_PUSH(cpus->cpus, first + bit);
            }
        }
        first += 4;
    }
}

/* Empty if it cannot be read. */
static struct cpu_list read_affinity(struct inspection *inspection, long number)
{
    struct cpu_list cpus = {0};
    struct error ignored;
    const char *mask = host_read(&inspection->files, "proc/irq/%ld/smp_affinity", number);
    if (mask) {
        parse_mask(&cpus, mask);
        return cpus;
    }
    const char *list = host_read(&inspection->files, "proc/irq/%ld/smp_affinity_list", number);
    if (list) {
        cpu_list_parse(&cpus, list, &ignored);
    }
    return cpus;
}

static void set_first(struct inspection *inspection, long number)
{
    doctor_fact_format(inspection->facts, DOCTOR_IRQ_FIRST, "%ld", number);
    const char *mask = host_read(&inspection->files, "proc/irq/%ld/smp_affinity", number);
    if (mask) {
        doctor_fact_set(inspection->facts, DOCTOR_IRQ_FIRST_MASK, mask);
    }
}

static void inspect_affinities(struct inspection *inspection, const struct interrupt_list *queues)
{
    struct listing unpinned = {0};
    size_t unread = 0;
    size_t on_first_cpu = 0;
    int first_cpu = NO_CPU;
    long first = 0;
    for (size_t i = 0; i < queues->numbers.count; i++) {
        long number = queues->numbers.items[i];
        struct cpu_list cpus = read_affinity(inspection, number);
        if (cpus.cpus.count == 0) {
            inspection_explain_failed_read(inspection, CHECK_IRQ_AFFINITY);
            unread++;
        } else if (cpus.cpus.count == 1) {
            first_cpu = first_cpu == NO_CPU ? cpus.cpus.items[0] : first_cpu;
            on_first_cpu += cpus.cpus.items[0] == first_cpu;
        } else {
            listing_add(&unpinned, "%ld", number);
        }
        if (i == 0 || (cpus.cpus.count > 1 && unpinned.count == 1)) {
            first = number;
        }
        cpu_list_release(&cpus);
    }
    set_first(inspection, first);
    doctor_fact_format(inspection->facts, DOCTOR_IRQ_QUEUES, "%zu", queues->numbers.count);
    if (on_first_cpu > 1 && on_first_cpu == queues->numbers.count) {
        doctor_fact_format(inspection->facts, DOCTOR_IRQ_CROWDED_CPU, "%d", first_cpu);
    }
    if (unpinned.count > 0 || unread == 0) {
        listing_finish(&unpinned, inspection, DOCTOR_IRQ_UNPINNED);
    }
}

void inspect_interrupts(struct inspection *inspection)
{
    int balancer = inspection_find_process(inspection, "irqbalance");
    if (balancer) {
        doctor_fact_format(inspection->facts, DOCTOR_IRQ_BALANCER, "%d", balancer);
    } else if (inspection_is_live(inspection) &&
               doctor_fact_number(inspection->facts, DOCTOR_SEES_EVERY_PROCESS) != true) {
        doctor_set_needs_root(inspection->facts, CHECK_IRQ_AFFINITY, "whether irqbalance runs");
    }
    struct queue_interrupts queues = {0};
    if (!queue_interrupts_read(&queues, &inspection->files)) {
        inspection_explain_failed_read(inspection, CHECK_IRQ_AFFINITY);
    } else if (queues.receive.numbers.count == 0) {
        doctor_set_obstacle(inspection->facts, CHECK_IRQ_AFFINITY,
                            "no line of /proc/interrupts is named like a network device's queue");
    } else {
        inspect_affinities(inspection, &queues.receive);
    }
    queue_interrupts_release(&queues);
}
