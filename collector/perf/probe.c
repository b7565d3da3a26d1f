#include "collector/perf/probe.h"

#include "collector/arch/supported/supported.h"
#include "collector/host/perf_syscall.h"
#include "collector/host/procfs.h"
#include "collector/perf/newer_abi.h"
#include "collector/perf/open_errors.h"
#include "collector/perf/period.h"
#include "model/base/text.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum {
    DEFAULT_FREQUENCY = 999
};

struct perf_event_attr probe_dummy(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .exclude_kernel = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static bool choose_frequency(const struct event *event, const struct record_options *options,
                             uint32_t *frequency, struct warnings *warnings, struct error *err)
{
    long cap = procfs_kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    *frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
    if (event_is_wait(event) || *frequency <= cap) {
        return true;
    }
    error_set(err, "cannot sample at %u Hz: kernel.perf_event_max_sample_rate is %ld", *frequency,
              cap);
    error_remedy(err, "%s %ld. For more: sudo sysctl kernel.perf_event_max_sample_rate=%u",
                 options->frequency ? "Use -F" : "Sampling at", cap, *frequency);
    if (options->frequency) {
        return false;
    }
    ARRAY_PUSH(warnings->list, *err);
    *frequency = (uint32_t)cap;
    return true;
}

static void describe_samples(struct sampled_event *event, const struct record_options *options,
                             uint32_t frequency)
{
    struct perf_event_attr *attr = &event->attr;
    bool waits = event_is_wait(&event->type);
    attr->disabled = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->freq = !waits;
    attr->sample_freq = waits ? 1 : frequency;
    attr->context_switch = waits;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                        PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    const struct arch *arch = arch_of_host();
    attr->sample_regs_user =
        options->frame_pointers ? arch_frame_pointer_mask(arch) : arch_sample_mask(arch);
    attr->sample_id_all = 1;
    attr->mmap = 1;
    attr->mmap2 = 1;
    attr->comm = 1;
    attr->comm_exec = 1;
    attr->task = 1;
}

static bool opens_on(const struct sampled_event *event, int cpu)
{
    struct perf_event_attr attr = event->attr;
    attr.config = event_config_on(event, cpu);
    return perf_can_open(&attr, 0, cpu);
}

static bool try_event(struct sampled_event *event, const struct record_options *options,
                      uint32_t frequency, bool kernel_allowed, int cpu)
{
    describe_samples(event, options, frequency);
    event->attr.exclude_kernel |= !kernel_allowed;
    /* Newer kernels want privilege for the kernel's call chain, even with exclude_kernel. */
    event->attr.exclude_callchain_kernel = event->attr.exclude_kernel;
    return opens_on(event, cpu);
}

static void add_newer_features(struct sampled_event *event, int cpu)
{
    struct sampled_event tried = *event;
    tried.attr.ksymbol = !tried.attr.exclude_kernel;
    if (opens_on(&tried, cpu)) {
        *event = tried;
    }
    tried = *event;
    tried.attr.read_format |= FORMAT_LOST;
    if (opens_on(&tried, cpu)) {
        *event = tried;
    }
}

static void warn_without_kernel(struct warnings *warnings, const char *instead, struct error *why)
{
    struct error warning = *why;
    error_remedy(&warning, "%s %s", instead, why->remedy);
    ARRAY_PUSH(warnings->list, warning);
}

static bool choose_event(struct sampled_event *event, const struct record_options *options,
                         struct error *err)
{
    if (options->event && !options->off_cpu) {
        return event_from_name(event, options->event, err);
    }
    *event = options->off_cpu ? event_context_switches() : event_cycles();
    return true;
}

bool probe_event(struct sampled_event *event, const struct record_options *options, int cpu,
                 struct kallsyms *kallsyms, struct warnings *warnings, struct error *err)
{
    uint32_t frequency = 0;
    if (!arch_require_host(err) || !choose_event(event, options, err) ||
        !choose_frequency(&event->type, options, &frequency, warnings, err)) {
        return false;
    }
    struct perf_event_attr dummy = probe_dummy();
    if (!perf_can_open(&dummy, 0, cpu)) {
        return open_error_everything(err);
    }
    dummy.exclude_kernel = 0;
    bool kernel_allowed = perf_can_open(&dummy, 0, cpu);
    bool waits = event_is_wait(&event->type);
    if (!kernel_allowed && (waits || event->attr.exclude_user)) {
        return open_error_privilege(waits ? "record time off the CPU" : "sample the kernel", 1,
                                    err);
    }
    if (!kernel_allowed && !event->attr.exclude_kernel) {
        open_error_privilege("sample kernel stacks", 1, err);
        warn_without_kernel(warnings, "Recording user stacks only.", err);
    }

    bool opened = try_event(event, options, frequency, kernel_allowed, cpu);
    if (!opened && !options->event && !waits) {
        *event = event_cpu_clock();
        opened = try_event(event, options, frequency, kernel_allowed, cpu);
    }
    if (!opened) {
        return open_error_event(event, err);
    }
    if (!event->attr.exclude_kernel && !kallsyms_check(kallsyms, err)) {
        event->attr.exclude_callchain_kernel = 1;
        warn_without_kernel(warnings, "Recording the kernel's time without its stacks.", err);
    }
    add_newer_features(event, cpu);
    event->type.frequency = event->attr.freq ? frequency : 0;
    period_fix(event, cpu);
    return true;
}
