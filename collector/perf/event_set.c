#include "collector/perf/event_set.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

void sampler_destruct(struct sampler *sampler)
{
    sampler_close(sampler, 0, sampler->attachments.count);
    free(sampler->attachments.items);
}

static int open_on_lane(const struct sampler *sampler, const struct lane *lane, int target,
                        unsigned long flags)
{
    struct perf_event_attr attr = sampler->attr;
    attr.config = lane->config;
    attr.inherit = target != EVERY_THREAD && !(flags & PERF_FLAG_PID_CGROUP);
    if (!lane->sampled) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = PERF_COUNT_SW_DUMMY;
        attr.config1 = 0;
        attr.precise_ip = 0;
        attr.freq = 0;
        attr.sample_period = 1;
    }
    int descriptor = probe_open(&attr, target, lane->cpu, flags);
    if (descriptor >= 0 && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, lane->owner) != 0) {
        int number = errno;
        close(descriptor);
        errno = number;
        return -1;
    }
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

bool sampler_attach(struct sampler *sampler, int target, unsigned long flags)
{
    const struct lanes *lanes = sampler->lanes;
    struct attachment attachment = {.descriptors = memory_new(lanes->count, sizeof(int))};
    for (size_t i = 0; i < lanes->count; i++) {
        int descriptor = open_on_lane(sampler, &lanes->list[i], target, flags);
        /* ENODEV is a CPU that has gone offline. */
        if (descriptor < 0 && errno != ENODEV) {
            int number = errno;
            close_descriptors(attachment.descriptors, i);
            errno = number;
            return false;
        }
        attachment.descriptors[i] = descriptor;
        if (descriptor >= 0 && attachment.first_id == 0) {
            ioctl(descriptor, PERF_EVENT_IOC_ID, &attachment.first_id);
        }
    }
    ARRAY_PUSH(sampler->attachments, attachment);
    sampler->open_count++;
    return true;
}

void sampler_enable(const struct sampler *sampler, size_t first, size_t past, bool enabled)
{
    for (size_t at = first; at < past; at++) {
        const int *descriptors = sampler->attachments.items[at].descriptors;
        for (size_t i = 0; descriptors && i < sampler->lanes->count; i++) {
            if (descriptors[i] >= 0) {
                ioctl(descriptors[i], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
            }
        }
    }
}

static void add_totals(const struct sampler *sampler, const struct attachment *attachment,
                       struct sampler_totals *totals)
{
    for (size_t i = 0; attachment->descriptors && i < sampler->lanes->count; i++) {
        struct {
            uint64_t count;
            uint64_t running_ns;
            uint64_t lost;
        } values = {0};
        int descriptor = attachment->descriptors[i];
        if (descriptor >= 0 && read(descriptor, &values, sizeof values) > 0) {
            totals->running_ns += sampler->lanes->list[i].sampled ? values.running_ns : 0;
            totals->lost += values.lost;
        }
    }
}

void sampler_close(struct sampler *sampler, size_t first, size_t past)
{
    for (size_t at = first; at < past; at++) {
        struct attachment *attachment = &sampler->attachments.items[at];
        if (attachment->descriptors) {
            add_totals(sampler, attachment, &sampler->closed);
            close_descriptors(attachment->descriptors, sampler->lanes->count);
            attachment->descriptors = NULL;
            sampler->open_count--;
        }
    }
}

size_t sampler_attachment_of(const struct sampler *sampler, uint64_t id)
{
    size_t low = 0;
    size_t high = sampler->attachments.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (sampler->attachments.items[middle].first_id <= id) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

struct sampler_totals sampler_totals(const struct sampler *sampler)
{
    struct sampler_totals totals = sampler->closed;
    for (size_t at = 0; at < sampler->attachments.count; at++) {
        add_totals(sampler, &sampler->attachments.items[at], &totals);
    }
    return totals;
}
