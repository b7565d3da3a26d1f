#include "collector/perf/softirq_trace.h"

#include "collector/host/clock.h"
#include "collector/host/online_cpus.h"
#include "collector/host/perf_syscall.h"
#include "collector/host/privilege.h"
#include "collector/host/tracepoint.h"
#include "collector/perf/ring.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A run writes 64 bytes, so the largest ring holds a sixth of a second at 400,000 runs a second. */
enum {
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 256 << 10,
    ALL_RINGS = 128 << 20,
    WAKE_BYTES = SMALLEST_RING / 2,
};

enum edge {
    EDGE_ENTRY,
    EDGE_EXIT,
    EDGES
};

struct traced_cpu {
    int events[EDGES]; /* both write to the ring of the first */
    struct ring ring;
    uint64_t received;
};

struct softirq_trace {
    struct tracepoint tracepoints[EDGES];
    ARRAY(struct traced_cpu) cpus;
    ARRAY(struct pollfd) polled;
    struct softirq_times times;
    uint64_t started_ns;
};

void softirq_timer_enter(struct softirq_timer *timer, uint32_t vector, uint64_t time_ns)
{
    timer->running = vector < SOFTIRQ_VECTORS;
    timer->vector = vector;
    timer->entered_ns = time_ns;
}

void softirq_timer_exit(struct softirq_timer *timer, uint32_t vector, uint64_t time_ns)
{
    if (timer->running && vector == timer->vector && time_ns >= timer->entered_ns) {
        struct softirq_runs *runs = &timer->vectors[vector];
        uint64_t took_ns = time_ns - timer->entered_ns;
        int bucket = 0;
        for (uint64_t rest = took_ns / 1000; rest > 0 && bucket < RUN_TIME_BUCKETS - 1; rest /= 2) {
            bucket++;
        }
        runs->count++;
        runs->total_ns += took_ns;
        runs->longest_ns = took_ns > runs->longest_ns ? took_ns : runs->longest_ns;
        runs->histogram[bucket]++;
    }
    timer->running = false;
}

/* After the header come the time, the raw data's size, and the raw data. */
static void take_sample(const struct softirq_trace *trace, struct softirq_timer *timer,
                        const struct perf_event_header *record)
{
    const uint8_t *bytes = (const uint8_t *)record;
    uint64_t time_ns = 0;
    uint16_t id = 0;
    uint32_t vector = 0;
    size_t raw = sizeof *record + sizeof time_ns + sizeof(uint32_t);
    size_t field = raw + trace->tracepoints[EDGE_ENTRY].field_offset;
    if (record->size < field + sizeof vector) {
        return;
    }
    memcpy(&time_ns, bytes + sizeof *record, sizeof time_ns);
    memcpy(&id, bytes + raw, sizeof id);
    memcpy(&vector, bytes + field, sizeof vector);
    if (id == trace->tracepoints[EDGE_ENTRY].id) {
        softirq_timer_enter(timer, vector, time_ns);
    } else {
        softirq_timer_exit(timer, vector, time_ns);
    }
}

static void drain(struct softirq_trace *trace)
{
    for (size_t i = 0; i < trace->cpus.count; i++) {
        struct traced_cpu *cpu = &trace->cpus.items[i];
        struct softirq_timer *timer = &trace->times.cpus.items[i];
        ring_refresh(&cpu->ring);
        for (const struct perf_event_header *record; (record = ring_peek(&cpu->ring));) {
            if (record->type == PERF_RECORD_SAMPLE) {
                take_sample(trace, timer, record);
                cpu->received++;
            } else {
                /* After a loss, the next exit may belong to a later run. */
                timer->running = false;
            }
            ring_advance(&cpu->ring, record);
        }
    }
}

static int open_event(const struct tracepoint *tracepoint, int cpu, int leader)
{
    struct perf_event_attr event = {.type = PERF_TYPE_TRACEPOINT,
                                    .config = tracepoint->id,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
                                    .disabled = leader == NO_GROUP,
                                    .watermark = 1,
                                    .wakeup_watermark = WAKE_BYTES};
    return perf_open(&event, EVERY_THREAD, cpu, leader, 0);
}

static bool fail_to_open(int cpu, struct error *err)
{
    if (errno == EACCES || errno == EPERM) {
        return privilege_explain_denial("trace softirqs", -1, err);
    }
    bool too_many = errno == EMFILE;
    error_from_errno(err, "cannot trace the softirqs of CPU %d", cpu);
    return error_remedy(err, too_many ? "Raise ulimit -n: each CPU takes two descriptors."
                                      : "The kernel may say why in: dmesg");
}

static bool add_cpu(struct softirq_trace *trace, int number, size_t ring_size, struct error *err)
{
    ARRAY_PUSH(trace->cpus, {.events = {-1, -1}});
    struct traced_cpu *cpu = &trace->cpus.items[trace->cpus.count - 1];
    int leader = NO_GROUP;
    for (int edge = 0; edge < EDGES; edge++) {
        cpu->events[edge] = open_event(&trace->tracepoints[edge], number, leader);
        leader = cpu->events[EDGE_ENTRY];
        if (cpu->events[edge] < 0) {
            return fail_to_open(number, err);
        }
    }
    while (!ring_map(&cpu->ring, leader, ring_size)) {
        ring_size /= 2;
        if (ring_size < SMALLEST_RING) {
            error_from_errno(err, "cannot map a ring for CPU %d", number);
            return error_remedy(err, "Raise ulimit -l, or run as root.");
        }
    }
    if (ioctl(cpu->events[EDGE_EXIT], PERF_EVENT_IOC_SET_OUTPUT, leader) != 0) {
        return fail_to_open(number, err);
    }
    ARRAY_PUSH(trace->polled, {.fd = leader, .events = POLLIN});
    ARRAY_PUSH(trace->times.cpus, {.cpu = number});
    return true;
}

static void close_trace(struct softirq_trace *trace)
{
    for (size_t i = 0; i < trace->cpus.count; i++) {
        ring_unmap(&trace->cpus.items[i].ring);
        for (int edge = EDGES - 1; edge >= 0; edge--) {
            if (trace->cpus.items[i].events[edge] >= 0) {
                close(trace->cpus.items[i].events[edge]);
            }
        }
    }
    free(trace->cpus.items);
    free(trace->polled.items);
    free(trace);
}

static void switch_events(const struct softirq_trace *trace, unsigned long request)
{
    for (size_t i = 0; i < trace->cpus.count; i++) {
        ioctl(trace->cpus.items[i].events[EDGE_ENTRY], request, 0);
    }
}

struct softirq_trace *softirq_trace_start(const struct cpu_list *cpus, struct error *err)
{
    struct softirq_trace *trace = memory_new(1, sizeof *trace);
    struct cpu_list online = {0};
    bool started =
        online_cpus_read(&online, err) && online_cpus_check(cpus, &online, err) &&
        tracepoint_find(&trace->tracepoints[EDGE_ENTRY], "irq/softirq_entry", "vec", err) &&
        tracepoint_find(&trace->tracepoints[EDGE_EXIT], "irq/softirq_exit", "vec", err);
    cpus = cpus->cpus.count > 0 ? cpus : &online;
    size_t ring_size = LARGEST_RING;
    while (ring_size > SMALLEST_RING && ring_size * cpus->cpus.count > ALL_RINGS) {
        ring_size /= 2;
    }
    for (size_t i = 0; started && i < cpus->cpus.count; i++) {
        started = add_cpu(trace, cpus->cpus.items[i], ring_size, err);
    }
    cpu_list_release(&online);
    if (!started) {
        free(trace->times.cpus.items);
        close_trace(trace);
        return NULL;
    }
    trace->started_ns = clock_now_ns();
    switch_events(trace, PERF_EVENT_IOC_ENABLE);
    return trace;
}

void softirq_trace_wait(struct softirq_trace *trace, int milliseconds)
{
    poll(trace->polled.items, trace->polled.count, milliseconds);
    drain(trace);
}

/* The kernel reports a loss only with the next record that fits, so compare the events' own counts
 * with the records received. */
static uint64_t count_lost(const struct traced_cpu *cpu)
{
    uint64_t happened = 0;
    for (int edge = 0; edge < EDGES; edge++) {
        uint64_t count = 0;
        happened += read(cpu->events[edge], &count, sizeof count) > 0 ? count : 0;
    }
    return happened > cpu->received ? happened - cpu->received : 0;
}

struct softirq_times softirq_trace_finish(struct softirq_trace *trace)
{
    uint64_t ended_ns = clock_now_ns();
    switch_events(trace, PERF_EVENT_IOC_DISABLE);
    drain(trace);
    struct softirq_times times = trace->times;
    times.duration_ns = ended_ns - trace->started_ns;
    for (size_t i = 0; i < trace->cpus.count; i++) {
        times.lost += count_lost(&trace->cpus.items[i]);
    }
    close_trace(trace);
    return times;
}
