#include "collector/perf/period.h"

#include "collector/host/clock.h"
#include "collector/host/files.h"
#include "collector/host/perf_syscall.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* The samples cross a beat of their own length once in 162. The digits are the golden ratio's,
 * which is far from every simple fraction. */
static const double STRETCH = 1.00618;
static const uint64_t LEAST_DRIFT_NS = 5000;
static const uint64_t CALIBRATION_NS = 200000;
static const double SLOWEST_GIGAHERTZ = 0.1;

uint64_t period_off_beat_ns(uint32_t frequency)
{
    uint64_t period = (uint64_t)(STRETCH * (double)SECOND_NS / frequency);
    uint64_t past_beat = (period + LEAST_DRIFT_NS) % MILLISECOND_NS;
    bool on_beat = period > MILLISECOND_NS / 2 && past_beat < 2 * LEAST_DRIFT_NS;
    return on_beat ? period + 2 * LEAST_DRIFT_NS - past_beat : period;
}

/* Counts the event over a moment of our own work. 0 if it does not count. */
static double measured_gigahertz(const struct sampled_event *event)
{
    struct perf_event_attr attr = {
        .type = event->attr.type,
        .config = event->attr.config,
        .config1 = event->attr.config1,
        .exclude_kernel = 1,
        .exclude_guest = event->attr.exclude_guest,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    int descriptor = perf_open(&attr, 0, -1, NO_GROUP, 0);
    if (descriptor < 0) {
        return 0;
    }
    struct {
        uint64_t count;
        uint64_t running_ns;
    } before = {0}, after = {0};
    bool counted = read(descriptor, &before, sizeof before) > 0;
    for (uint64_t end = clock_now_ns() + CALIBRATION_NS; clock_now_ns() < end;) {
        /* Reading the clock may enter the kernel, which is not counted. */
        for (volatile int i = 0; i < 10000; i++) {
        }
    }
    counted = counted && read(descriptor, &after, sizeof after) > 0;
    close(descriptor);
    return counted && after.running_ns > before.running_ns
               ? (double)(after.count - before.count) /
                     (double)(after.running_ns - before.running_ns)
               : 0;
}

/* 0 where the kernel does not set the CPU's speed, as in a virtual machine. */
static double highest_gigahertz(int cpu)
{
    struct host_files files = {0};
    const char *kilohertz =
        host_read(&files, "sys/devices/system/cpu/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
    double gigahertz = kilohertz ? strtod(kilohertz, NULL) / 1e6 : 0;
    host_files_release(&files);
    return gigahertz;
}

/* At full speed, and rounded so that two recordings agree. 0 if the counter does not keep time. */
static double cycles_a_nanosecond(const struct sampled_event *event, int cpu)
{
    double measured = measured_gigahertz(event);
    double highest = highest_gigahertz(cpu);
    bool keeps_time = measured >= SLOWEST_GIGAHERTZ;
    return keeps_time || highest > 0 ? round(10 * fmax(measured, highest)) / 10 : 0;
}

void period_fix(struct sampled_event *event, int cpu)
{
    double rate = event_is_clock(&event->type) ? 1 : 0;
    if (event->type.kind == EVENT_CYCLES) {
        rate = cycles_a_nanosecond(event, cpu);
    }
    if (rate > 0) {
        uint64_t period_ns = period_off_beat_ns((uint32_t)event->attr.sample_freq);
        event->attr.freq = 0;
        event->attr.sample_period = (uint64_t)(rate * (double)period_ns);
    }
}
