#include "collector/perf/event_set.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

void event_set_destruct(struct event_set *events)
{
    events->meanwhile = NULL;
    event_set_close(events, 0, events->attachments.count);
    free(events->attachments.items);
}

static void give_way(const struct event_set *events)
{
    if (events->meanwhile) {
        events->meanwhile(events->context);
    }
}

/* An event that refuses it still gives its samples. */
static void give_program(const struct event_set *events, size_t event, int descriptor)
{
    if (events->programs[event] && descriptor >= 0) {
        ioctl(descriptor, PERF_EVENT_IOC_SET_BPF, events->programs[event]);
    }
}

static size_t descriptor_count(const struct event_set *events)
{
    return events->sampled->count * events->cpu_rings->count;
}

static int open_on_cpu(const struct event_set *events, size_t event,
                       const struct cpu_ring *cpu_ring, int target, unsigned long flags)
{
    struct perf_event_attr attr = events->sampled->items[event].attr;
    attr.config = cpu_ring->configs[event];
    attr.sample_stack_user = events->stack_copy;
    /* Only the chain tells where the interrupt of a precise sample came. */
    attr.exclude_callchain_user = events->omits_returns && !attr.precise_ip;
    attr.enable_on_exec = events->enable_on_exec;
    attr.exclude_idle = events->exclude_idle && attr.type == PERF_TYPE_SOFTWARE;
    attr.inherit = target != EVERY_THREAD && !(flags & PERF_FLAG_PID_CGROUP);
    attr.wakeup_events = events->wakes_at_each_sample;
    attr.context_switch |= events->wakes_at_each_sample && event == 0;
    if (!cpu_ring->sampled) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_DUMMY;
        attr.config1 = 0;
        attr.precise_ip = 0;
        attr.freq = 0;
        attr.sample_period = 1;
    }
    int descriptor = perf_open(&attr, target, cpu_ring->cpu, NO_GROUP, flags);
    if (descriptor >= 0 && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, cpu_ring->owner) != 0) {
        int number = errno;
        close(descriptor);
        errno = number;
        return -1;
    }
    give_program(events, event, descriptor);
    return descriptor;
}

static void close_descriptors(int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    free(descriptors);
}

bool event_set_attach(struct event_set *events, int target, unsigned long flags)
{
    const struct cpu_rings *cpu_rings = events->cpu_rings;
    struct attachment attachment = {.descriptors =
                                        memory_new(descriptor_count(events), sizeof(int))};
    for (size_t i = 0; i < descriptor_count(events); i++) {
        size_t event = i / cpu_rings->count;
        const struct cpu_ring *cpu_ring = &cpu_rings->list[i % cpu_rings->count];
        bool wanted = cpu_ring->sampled || event == 0;
        int descriptor = wanted ? open_on_cpu(events, event, cpu_ring, target, flags) : -1;
        /* ENODEV is a CPU that has gone offline. */
        if (descriptor < 0 && wanted && errno != ENODEV) {
            int number = errno;
            close_descriptors(attachment.descriptors, i);
            errno = number;
            return false;
        }
        attachment.descriptors[i] = descriptor;
        if (descriptor >= 0 && attachment.first_ids[event] == 0) {
            ioctl(descriptor, PERF_EVENT_IOC_ID, &attachment.first_ids[event]);
        }
    }
    ARRAY_PUSH(events->attachments, attachment);
    events->open_count++;
    give_way(events);
    return true;
}

void event_set_enable(const struct event_set *events, size_t first, size_t past, bool enabled)
{
    for (size_t at = first; at < past; at++) {
        const int *descriptors = events->attachments.items[at].descriptors;
        for (size_t i = 0; descriptors && i < descriptor_count(events); i++) {
            if (descriptors[i] >= 0) {
                ioctl(descriptors[i], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
            }
        }
        give_way(events);
    }
}

static void give_programs_through(const struct event_set *events, size_t attachment)
{
    const int *descriptors = events->attachments.items[attachment].descriptors;
    for (size_t i = 0; descriptors && i < descriptor_count(events); i++) {
        give_program(events, i / events->cpu_rings->count, descriptors[i]);
    }
}

void event_set_give_programs(const struct event_set *events)
{
    for (size_t at = 0; at < events->attachments.count; at++) {
        give_programs_through(events, at);
    }
}

static void add_totals(const struct event_set *events, const struct attachment *attachment,
                       struct event_set_totals *totals)
{
    for (size_t i = 0; attachment->descriptors && i < descriptor_count(events); i++) {
        struct {
            uint64_t count;
            uint64_t running_ns;
            uint64_t lost;
        } values = {0};
        int descriptor = attachment->descriptors[i];
        if (descriptor >= 0 && read(descriptor, &values, sizeof values) > 0) {
            const struct cpu_rings *cpu_rings = events->cpu_rings;
            struct event_total *total = &totals->events[i / cpu_rings->count];
            total->count += values.count;
            total->running_ns +=
                cpu_rings->list[i % cpu_rings->count].sampled ? values.running_ns : 0;
            totals->lost += values.lost;
        }
    }
}

void event_set_close(struct event_set *events, size_t first, size_t past)
{
    for (size_t at = first; at < past; at++) {
        struct attachment *attachment = &events->attachments.items[at];
        if (attachment->descriptors) {
            add_totals(events, attachment, &events->closed);
            close_descriptors(attachment->descriptors, descriptor_count(events));
            attachment->descriptors = NULL;
            events->open_count--;
            /* A tracepoint has a program once, and loses it with the event that gave it. */
            give_programs_through(events, events->attachments.count - 1);
            give_way(events);
        }
    }
}

bool event_set_has_ended(const struct event_set *events, size_t attachment)
{
    const int *descriptors = events->attachments.items[attachment].descriptors;
    struct pollfd first = {.fd = descriptors ? descriptors[0] : -1};
    return poll(&first, 1, 0) > 0 && (first.revents & POLLHUP);
}

size_t event_set_attachment_of(const struct event_set *events, uint64_t id)
{
    size_t low = 0;
    size_t high = events->attachments.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (events->attachments.items[middle].first_ids[0] <= id) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t event_set_event_of(const struct event_set *events, uint64_t id)
{
    size_t event = events->sampled->count - 1;
    if (event == 0) {
        return 0;
    }
    const uint64_t *ids = events->attachments.items[event_set_attachment_of(events, id)].first_ids;
    while (event > 0 && (ids[event] == 0 || ids[event] > id)) {
        event--;
    }
    return event;
}

struct event_set_totals event_set_totals(const struct event_set *events)
{
    struct event_set_totals totals = events->closed;
    for (size_t at = 0; at < events->attachments.count; at++) {
        add_totals(events, &events->attachments.items[at], &totals);
        give_way(events);
    }
    return totals;
}
