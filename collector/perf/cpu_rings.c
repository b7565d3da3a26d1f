#include "collector/perf/cpu_rings.h"

#include "collector/host/clock.h"
#include "collector/perf/open_errors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KIB = 1024,
    SMALLEST_RING = 32 * KIB,
    USUAL_SMALLEST_RING = 512 * KIB,
    ALL_RINGS = 32 * KIB * KIB,
};

bool cpus_online(struct cpu_list *cpus, struct error *err)
{
    char line[4096] = "";
    FILE *file = fopen("/sys/devices/system/cpu/online", "re");
    if (!file || !fgets(line, sizeof line, file)) {
        snprintf(line, sizeof line, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    }
    if (file) {
        fclose(file);
    }
    return cpu_list_parse(cpus, line, err);
}

static bool check_online(const struct cpu_list *wanted, const struct cpu_list *online,
                         struct error *err)
{
    for (size_t i = 0; i < wanted->cpus.count; i++) {
        if (!cpu_list_has(online, wanted->cpus.items[i])) {
            struct text list = {0};
            cpu_list_format(online, &list);
            error_set(err, "CPU %d is not online", wanted->cpus.items[i]);
            error_remedy(err, "Choose among CPUs %s.", text_string(&list));
            text_release(&list);
            return false;
        }
    }
    return true;
}

static void list_sampled(struct lanes *lanes)
{
    lanes->sampled.cpus.count = 0;
    for (size_t i = 0; i < lanes->count; i++) {
        if (lanes->list[i].sampled) {
            ARRAY_PUSH(lanes->sampled.cpus, lanes->list[i].cpu);
        }
    }
}

bool lanes_construct(struct lanes *lanes, const struct cpu_list *wanted, struct error *err)
{
    struct cpu_list online = {0};
    wanted = wanted && wanted->cpus.count > 0 ? wanted : &online;
    bool usable = cpus_online(&online, err) && check_online(wanted, &online, err);
    if (usable) {
        lanes->count = online.cpus.count;
        lanes->list = memory_new(lanes->count, sizeof *lanes->list);
        lanes->rings = memory_new(lanes->count, sizeof *lanes->rings);
        lanes->polls = memory_new(lanes->count, sizeof *lanes->polls);
        for (size_t i = 0; i < lanes->count; i++) {
            int cpu = online.cpus.items[i];
            lanes->list[i] = (struct lane){cpu, cpu_list_has(wanted, cpu), 0, -1};
        }
        list_sampled(lanes);
    }
    cpu_list_release(&online);
    return usable;
}

static void unmap_rings(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++) {
        ring_unmap(&lanes->rings[i]);
        if (lanes->list[i].owner >= 0) {
            close(lanes->list[i].owner);
        }
        lanes->list[i].owner = -1;
    }
}

void lanes_destruct(struct lanes *lanes)
{
    unmap_rings(lanes);
    free(lanes->list);
    free(lanes->rings);
    free(lanes->polls);
    cpu_list_release(&lanes->sampled);
}

/* Returns 0, or the errno of the failure. */
static int map_rings(struct lanes *lanes)
{
    for (size_t i = 0; i < lanes->count; i++) {
        struct lane *lane = &lanes->list[i];
        size_t size = lanes->ring_size;
        if (!lane->sampled && size > USUAL_SMALLEST_RING) {
            size = USUAL_SMALLEST_RING;
        }
        struct perf_event_attr owner = probe_dummy();
        owner.watermark = 1;
        owner.wakeup_watermark = (uint32_t)size / 4;
        lane->owner = probe_open(&owner, 0, lane->cpu, 0);
        if (lane->owner < 0 || !ring_map(&lanes->rings[i], lane->owner, size)) {
            int number = errno;
            unmap_rings(lanes);
            return number;
        }
        lanes->polls[i] = (struct pollfd){.fd = lane->owner, .events = POLLIN};
    }
    return 0;
}

/* An event of one kind of core does not exist on the other kind. */
static void leave_out_cpus_without(struct lanes *lanes, const struct event *event,
                                   struct warnings *warnings)
{
    struct cpu_list lacking = {0};
    for (size_t i = 0; i < lanes->count; i++) {
        struct lane *lane = &lanes->list[i];
        struct perf_event_attr attr = event->attr;
        attr.config = lane->config = event_config_on(event, lane->cpu);
        if (lane->sampled && attr.type != PERF_TYPE_SOFTWARE && !probe_opens(&attr, 0, lane->cpu) &&
            errno == ENOENT) {
            lane->sampled = false;
            ARRAY_PUSH(lacking.cpus, lane->cpu);
        }
    }
    if (lacking.cpus.count > 0) {
        struct error warning;
        struct text list = {0};
        cpu_list_format(&lacking, &list);
        error_set(&warning, "CPUs %s have no %s, and are left out", text_string(&list),
                  event->name);
        error_remedy(&warning, "A generic event, such as cycles, counts on every kind of core.");
        ARRAY_PUSH(warnings->list, warning);
        text_release(&list);
        list_sampled(lanes);
    }
    cpu_list_release(&lacking);
}

bool lanes_map(struct lanes *lanes, const struct event *event, uint64_t bytes_a_second,
               struct warnings *warnings, struct error *err)
{
    leave_out_cpus_without(lanes, event, warnings);
    /* A tenth of a second, so that nothing is lost while we wait for a CPU. */
    size_t wanted = USUAL_SMALLEST_RING;
    while (wanted < bytes_a_second / 10 && 2 * wanted * lanes->sampled.cpus.count <= ALL_RINGS) {
        wanted *= 2;
    }
    size_t to_lock = (wanted + (size_t)getpagesize()) * lanes->count;
    lanes->ring_size = wanted;
    for (int number; (number = map_rings(lanes)) != 0; lanes->ring_size /= 2) {
        if (number != EPERM && number != ENOMEM) {
            errno = number;
            return refusal_of_everything(err);
        }
        if (lanes->ring_size == SMALLEST_RING) {
            error_set(err,
                      "cannot lock even %d KiB for each CPU's samples: this user's "
                      "locked memory is used up",
                      SMALLEST_RING / KIB);
            return refusal_of_locked_memory(to_lock, err);
        }
    }
    if (lanes->ring_size < wanted / 2) {
        struct error warning;
        error_set(&warning,
                  "little memory may be locked: using rings of %zu KiB in place of %zu, "
                  "so samples may be lost",
                  lanes->ring_size / KIB, wanted / KIB);
        refusal_of_locked_memory(to_lock, &warning);
        ARRAY_PUSH(warnings->list, warning);
    }
    return true;
}

bool lanes_wait(struct lanes *lanes, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / SECOND_NS), (long)(timeout_ns % SECOND_NS)};
    return ppoll(lanes->polls, lanes->count, &timeout, NULL) >= 0 || errno != EINTR;
}
