#include "collector/perf/probe.h"

#include "collector/arch/supported/supported.h"
#include "collector/host/perf_syscall.h"
#include "collector/host/privilege.h"
#include "collector/perf/event_lookup.h"
#include "collector/perf/event_rate.h"
#include "collector/perf/newer_abi.h"
#include "collector/perf/open_errors.h"
#include "collector/perf/period.h"
#include "collector/perf/pmu_event.h"

#include <errno.h>
#include <time.h>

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

/* The first event reports mappings and threads for all. */
static void describe_samples(struct sampled_event *event, const struct record_options *options,
                             bool is_first, bool with_period)
{
    struct perf_event_attr *attr = &event->attr;
    attr->disabled = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
    attr->context_switch = event_is_wait(&event->type);
    attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                        PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN |
                        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_type |= with_period ? PERF_SAMPLE_PERIOD : 0;
    const struct arch *arch = arch_of_host();
    attr->sample_regs_user =
        options->frame_pointers ? arch_frame_pointer_mask(arch) : arch_sample_mask(arch);
    attr->sample_id_all = 1;
    attr->mmap = is_first;
    attr->mmap2 = is_first;
    attr->comm = is_first;
    attr->comm_exec = is_first;
    attr->task = is_first;
}

/* Asked for each sample's period, the kernel samples its own events every time, whatever period
 * they were given. */
static bool may_ask_for_periods(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct sampled_event *event = &events->items[i];
        if (event_is_counted(event) && !event_needs_counter(event) &&
            event->attr.sample_period > 1) {
            return false;
        }
    }
    return true;
}

/* Sets `cpu` to the one on which it opened. A hybrid processor has some events on some cores only.
 */
static bool opens_on_any(const struct sampled_event *event, const struct cpu_list *cpus, int *cpu)
{
    struct perf_event_attr attr = event->attr;
    for (size_t i = 0; i < cpus->cpus.count; i++) {
        *cpu = cpus->cpus.items[i];
        attr.config = pmu_event_config_on(&event->attr, *cpu);
        if (perf_can_open(&attr, 0, *cpu)) {
            return true;
        }
        if (errno != ENOENT || attr.type == PERF_TYPE_HARDWARE) {
            break;
        }
    }
    return false;
}

/* Some PMUs cannot count in a guest, and some only where they need not be precise. */
static bool opens_with_or_without_guests(struct sampled_event *event, const struct cpu_list *cpus,
                                         int *cpu)
{
    bool opened = opens_on_any(event, cpus, cpu);
    if (opened || !event_needs_counter(event) || event->attr.exclude_guest ||
        event->attr.exclude_host) {
        return opened;
    }
    event->attr.exclude_guest = 1;
    event->attr.exclude_guest = opens_on_any(event, cpus, cpu);
    return event->attr.exclude_guest;
}

static bool try_event(struct sampled_event *event, bool kernel_allowed, const struct cpu_list *cpus)
{
    event->attr.exclude_kernel |= !kernel_allowed;
    /* Newer kernels want privilege for the kernel's call chain, even with exclude_kernel. */
    event->attr.exclude_callchain_kernel = event->attr.exclude_kernel;
    int cpu = 0;
    while (!opens_with_or_without_guests(event, cpus, &cpu)) {
        if (!event->most_precise || event->attr.precise_ip == 0) {
            return false;
        }
        event->attr.precise_ip--;
    }
    if (event->attr.freq) {
        period_fix(event, cpu);
    }
    return true;
}

/* These are tried on a dummy, since each closing of a tracepoint waits for every CPU. */
static void add_newer_features(struct event_list *events, int cpu)
{
    struct perf_event_attr *first = &events->items[0].attr;
    struct perf_event_attr tried = probe_dummy();
    tried.ksymbol = 1;
    first->ksymbol = !first->exclude_kernel && perf_can_open(&tried, 0, cpu);
    tried = probe_dummy();
    tried.read_format = FORMAT_LOST;
    bool counts_lost = perf_can_open(&tried, 0, cpu);
    for (size_t i = 0; counts_lost && i < events->count; i++) {
        events->items[i].attr.read_format |= FORMAT_LOST;
    }
}

static void warn_without_kernel(struct warnings *warnings, const char *instead, struct error *why)
{
    struct error warning = *why;
    error_remedy(&warning, "%s %s", instead, why->remedy);
    ARRAY_PUSH(warnings->list, warning);
}

/* What we could not do at all without the kernel's side of the events; NULL if nothing. */
static const char *job_in_kernel(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct sampled_event *event = &events->items[i];
        if (event_is_wait(&event->type)) {
            return "record time off the CPU";
        }
        if (event->attr.exclude_user ||
            (event->attr.type == PERF_TYPE_TRACEPOINT && !event->attr.exclude_kernel)) {
            return event->attr.exclude_user ? "sample the kernel" : "sample a tracepoint";
        }
    }
    return NULL;
}

/* A refusal names the setting that allows the whole job, so that one remedy is enough. */
static bool check_privilege(const struct event_list *events, const struct record_options *options,
                            int cpu, bool *kernel_allowed, struct warnings *warnings,
                            struct error *err)
{
    const char *job = job_in_kernel(events);
    bool whole_cpus = options->target == TARGET_CPUS || options->target == TARGET_CGROUP;
    int needed = whole_cpus ? 0 : job ? 1 : 2;
    struct perf_event_attr dummy = probe_dummy();
    if (!perf_can_open(&dummy, 0, cpu)) {
        return errno == EACCES ? privilege_explain_denial("sample at all", needed, err)
                               : open_error_everything(err);
    }
    dummy.exclude_kernel = 0;
    *kernel_allowed = perf_can_open(&dummy, 0, cpu);
    if (!*kernel_allowed && job) {
        return privilege_explain_denial(job, needed, err);
    }
    if (!*kernel_allowed && event_list_in_kernel(events)) {
        privilege_explain_denial("sample kernel stacks", 1, err);
        warn_without_kernel(warnings, "Recording user stacks only.", err);
    }
    return true;
}

static void check_kernel_names(struct event_list *events, struct kallsyms *kallsyms,
                               struct warnings *warnings)
{
    struct error hidden;
    if (event_list_in_kernel(events) && !kallsyms_check(kallsyms, &hidden)) {
        for (size_t i = 0; i < events->count; i++) {
            events->items[i].attr.exclude_callchain_kernel = 1;
        }
        warn_without_kernel(warnings, "Recording the kernel's time without its stacks.", &hidden);
    }
}

/* Puts cpu-clock in the place of cycles, at the same rate. */
static bool fall_back_to_clock(struct sampled_event *event, struct error *err)
{
    struct sampled_event clock = event_cpu_clock();
    event->attr.type = clock.attr.type;
    event->attr.config = clock.attr.config;
    clock.type.frequency = event->type.frequency;
    event->type = clock.type;
    return event->attr.freq || event_rate_set_period(event, event->attr.sample_period, err);
}

bool probe_events(struct event_list *events, const struct record_options *options,
                  const struct cpu_list *cpus, struct kallsyms *kallsyms, struct warnings *warnings,
                  struct error *err)
{
    bool kernel_allowed = false;
    if (!arch_require_host(err) || !event_list_choose(events, options, err) ||
        !event_rates_choose(events, options, warnings, err) ||
        !check_privilege(events, options, cpus->cpus.items[0], &kernel_allowed, warnings, err)) {
        return false;
    }
    bool with_period = may_ask_for_periods(events);
    for (size_t i = 0; i < events->count; i++) {
        struct sampled_event *event = &events->items[i];
        describe_samples(event, options, i == 0, with_period);
        bool opened = try_event(event, kernel_allowed, cpus);
        if (!opened && options->event_count == 0 && event->type.kind == EVENT_CYCLES) {
            if (!fall_back_to_clock(event, err)) {
                return false;
            }
            opened = try_event(event, kernel_allowed, cpus);
        }
        if (!opened) {
            return open_error_event(event, err);
        }
    }
    check_kernel_names(events, kallsyms, warnings);
    add_newer_features(events, cpus->cpus.items[0]);
    return true;
}
