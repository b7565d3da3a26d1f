#include "collector/perf/cpu_rings.h"

#include "collector/host/clock.h"
#include "collector/host/online_cpus.h"
#include "collector/host/perf_syscall.h"
#include "collector/perf/event_rate.h"
#include "collector/perf/open_errors.h"
#include "collector/perf/pmu_event.h"
#include "collector/perf/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KIB = 1024,
    SMALLEST_RING = 32 * KIB,
    USUAL_SMALLEST_RING = 512 * KIB,
    RING_FOR_SELDOM_WAKING = 4 * KIB * KIB,
    ALL_RINGS = 32 * KIB * KIB,
    LARGEST_RING_FOR_BURSTS = 64 * KIB * KIB,
    ALL_RINGS_FOR_BURSTS = KIB * KIB * KIB,
    MEMORY_TO_RINGS = 16,
    LATEST_WAKE_UP = 4 * KIB * KIB, /* bytes in a ring */
};

static void list_sampled(struct cpu_rings *cpu_rings)
{
    cpu_rings->sampled.cpus.count = 0;
    for (size_t i = 0; i < cpu_rings->count; i++) {
        if (cpu_rings->list[i].sampled) {
            ARRAY_PUSH(cpu_rings->sampled.cpus, cpu_rings->list[i].cpu);
        }
    }
}

bool cpu_rings_construct(struct cpu_rings *cpu_rings, const struct cpu_list *wanted,
                         struct error *err)
{
    struct cpu_list online = {0};
    wanted = wanted && wanted->cpus.count > 0 ? wanted : &online;
    bool usable = online_cpus_read(&online, err) && online_cpus_check(wanted, &online, err);
    if (usable) {
        cpu_rings->count = online.cpus.count;
        cpu_rings->list = memory_new(cpu_rings->count, sizeof *cpu_rings->list);
        cpu_rings->rings = memory_new(cpu_rings->count, sizeof *cpu_rings->rings);
        cpu_rings->polls = memory_new(cpu_rings->count, sizeof *cpu_rings->polls);
        for (size_t i = 0; i < cpu_rings->count; i++) {
            int cpu = online.cpus.items[i];
            cpu_rings->list[i] = (struct cpu_ring){cpu, cpu_list_has(wanted, cpu), .owner = -1};
        }
        list_sampled(cpu_rings);
    }
    cpu_list_release(&online);
    return usable;
}

static void unmap_rings(struct cpu_rings *cpu_rings)
{
    for (size_t i = 0; i < cpu_rings->count; i++) {
        ring_unmap(&cpu_rings->rings[i]);
        if (cpu_rings->list[i].owner >= 0) {
            close(cpu_rings->list[i].owner);
        }
        cpu_rings->list[i].owner = -1;
    }
}

void cpu_rings_destruct(struct cpu_rings *cpu_rings)
{
    unmap_rings(cpu_rings);
    free(cpu_rings->list);
    free(cpu_rings->rings);
    free(cpu_rings->polls);
    cpu_list_release(&cpu_rings->sampled);
}

static size_t wake_up_size(size_t ring_size)
{
    return ring_size / 4 < LATEST_WAKE_UP ? ring_size / 4 : LATEST_WAKE_UP;
}

/* Returns 0, or the errno of the failure. */
static int map_rings(struct cpu_rings *cpu_rings)
{
    for (size_t i = 0; i < cpu_rings->count; i++) {
        struct cpu_ring *cpu_ring = &cpu_rings->list[i];
        size_t size = cpu_rings->ring_size;
        if (!cpu_ring->sampled && size > USUAL_SMALLEST_RING) {
            size = USUAL_SMALLEST_RING;
        }
        struct perf_event_attr owner = probe_dummy();
        owner.watermark = 1;
        owner.wakeup_watermark = (uint32_t)wake_up_size(size);
        cpu_ring->owner = perf_open(&owner, 0, cpu_ring->cpu, NO_GROUP, 0);
        if (cpu_ring->owner < 0 || !ring_map(&cpu_rings->rings[i], cpu_ring->owner, size)) {
            int number = errno;
            unmap_rings(cpu_rings);
            return number;
        }
        cpu_rings->polls[i] = (struct pollfd){.fd = cpu_ring->owner, .events = POLLIN};
    }
    return 0;
}

/* On a hybrid processor, an event of one kind of core does not exist on the other kind. */
static void leave_out_cpus_without(struct cpu_rings *cpu_rings, const struct event_list *events,
                                   size_t number, struct warnings *warnings)
{
    const struct sampled_event *event = &events->items[number];
    struct cpu_list lacking = {0};
    for (size_t i = 0; i < cpu_rings->count; i++) {
        struct cpu_ring *cpu_ring = &cpu_rings->list[i];
        struct perf_event_attr attr = event->attr;
        attr.config = cpu_ring->configs[number] = pmu_event_config_on(&event->attr, cpu_ring->cpu);
        if (cpu_ring->sampled && event_needs_counter(event) &&
            !perf_can_open(&attr, 0, cpu_ring->cpu) && errno == ENOENT) {
            cpu_ring->sampled = false;
            ARRAY_PUSH(lacking.cpus, cpu_ring->cpu);
        }
    }
    if (lacking.cpus.count > 0) {
        struct error warning;
        struct text list = {0};
        cpu_list_format(&lacking, &list);
        error_set(&warning, "CPUs %s have no %s, and are left out", text_string(&list),
                  event->type.name);
        error_remedy(&warning, "A generic event, such as cycles, counts on every kind of core.");
        ARRAY_PUSH(warnings->list, warning);
        text_release(&list);
        list_sampled(cpu_rings);
    }
    cpu_list_release(&lacking);
}

bool cpu_rings_fit_events(struct cpu_rings *cpu_rings, const struct event_list *events,
                          struct warnings *warnings, struct error *err)
{
    cpu_rings->events_each = events->count;
    for (size_t i = 0; i < events->count; i++) {
        leave_out_cpus_without(cpu_rings, events, i, warnings);
    }
    if (cpu_rings->sampled.cpus.count == 0) {
        error_set(err, "no CPU has all of these events");
        return error_remedy(err, "A generic event, such as cycles, counts on every kind of core.");
    }
    return true;
}

/* The most for one ring. Counts are to be exact, so events that come in bursts get more. */
static size_t largest_ring(size_t rings, const struct event_list *events)
{
    size_t usual = ALL_RINGS / rings;
    if (!event_rates_may_burst(events)) {
        return usual;
    }
    size_t all = (size_t)sysconf(_SC_PHYS_PAGES) / MEMORY_TO_RINGS * (size_t)getpagesize();
    size_t each = (all < ALL_RINGS_FOR_BURSTS ? all : ALL_RINGS_FOR_BURSTS) / rings;
    return each > LARGEST_RING_FOR_BURSTS ? LARGEST_RING_FOR_BURSTS : each > usual ? each : usual;
}

bool cpu_rings_map(struct cpu_rings *cpu_rings, const struct event_list *events, size_t sample_size,
                   struct warnings *warnings, struct error *err)
{
    /* Room for a tenth of a second of samples, so that none is lost while we wait for a CPU. */
    uint64_t bytes_a_second = event_rates_expected(events) * sample_size;
    size_t largest = largest_ring(cpu_rings->sampled.cpus.count, events);
    size_t wanted = USUAL_SMALLEST_RING;
    while (wanted < bytes_a_second / 10 && 2 * wanted <= largest) {
        wanted *= 2;
    }
    size_t page = (size_t)getpagesize();
    size_t to_lock = (wanted + page) * cpu_rings->count;
    cpu_rings->ring_size = wanted;
    /* The kernel wakes us each time that it has written a quarter of a ring, read or not. */
    while (cpu_rings->wakes_seldom && cpu_rings->ring_size < RING_FOR_SELDOM_WAKING &&
           2 * cpu_rings->ring_size <= largest) {
        cpu_rings->ring_size *= 2;
    }
    for (int number; (number = map_rings(cpu_rings)) != 0; cpu_rings->ring_size /= 2) {
        if (number != EPERM && number != ENOMEM) {
            errno = number;
            return open_error_everything(err);
        }
        if (cpu_rings->ring_size == SMALLEST_RING || cpu_rings->ring_size == page) {
            error_set(err,
                      "cannot lock even %zu KiB for each CPU's samples: this user's "
                      "locked memory is used up",
                      cpu_rings->ring_size / KIB);
            return open_error_locked_memory(to_lock, err);
        }
    }
    if (cpu_rings->ring_size < wanted / 2) {
        struct error warning;
        error_set(&warning,
                  "little memory may be locked: using rings of %zu KiB in place of %zu, "
                  "so samples may be lost",
                  cpu_rings->ring_size / KIB, wanted / KIB);
        open_error_locked_memory(to_lock, &warning);
        ARRAY_PUSH(warnings->list, warning);
    }
    return true;
}

bool cpu_rings_wait(struct cpu_rings *cpu_rings, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / SECOND_NS), (long)(timeout_ns % SECOND_NS)};
    return ppoll(cpu_rings->polls, cpu_rings->count, &timeout, NULL) >= 0 || errno != EINTR;
}

bool cpu_rings_are_filling(struct cpu_rings *cpu_rings)
{
    for (size_t i = 0; i < cpu_rings->count; i++) {
        struct ring *ring = &cpu_rings->rings[i];
        ring_refresh(ring);
        if (ring->head - ring->tail >= wake_up_size(ring->size)) {
            return true;
        }
    }
    return false;
}
