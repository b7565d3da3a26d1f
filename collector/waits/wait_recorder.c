#include "collector/waits/wait_recorder.h"

#include "collector/waits/probe_waits.h"
#include "collector/waits/switch_waits.h"

#include <stdlib.h>

/* Sampling whole CPUs costs other processes too, so this much of brief threads is let go. */
static const uint64_t TOLERATED_NS = 30 * MILLISECOND_NS;

struct wait_recorder {
    const struct event_list *events;
    const struct target *target;
    const struct cpu_rings *cpu_rings;
    bool wall;
    struct scheduler_code code;
    struct thread_times times;
    struct probe_waits reported; /* its probe is NULL without BPF */
    uint64_t switches;           /* sampled since the last cut */
};

static void warn_without_bpf(const struct record_options *options, const struct error *why,
                             struct warnings *warnings)
{
    struct error warning;
    error_set(&warning,
              "cannot use BPF: %s. So every switch is sampled, and each costs the target several "
              "microseconds",
              why->cause);
    error_remedy(&warning, "%s", why->remedy);
    ARRAY_PUSH(warnings->list, warning);
    if (options->wall) {
        error_set(&warning,
                  "without BPF, the time from a wake-up to getting a CPU counts as blocked");
        ARRAY_PUSH(warnings->list, warning);
    }
    if (options->wakers) {
        error_set(&warning, "without BPF, wakers are not recorded");
        ARRAY_PUSH(warnings->list, warning);
    }
}

/* Only the kernel's stack tells an interrupt from the thread that it interrupted. */
static bool can_tell_wakers(const struct scheduler_code *code, struct warnings *warnings)
{
    if (code->interrupt_entries[0].end != 0) {
        return true;
    }
    struct error warning;
    error_set(&warning, "wakers are not recorded: /proc/kallsyms does not show where interrupts "
                        "enter the kernel, so they cannot be told from threads");
    error_remedy(&warning, "Run as root, with kernel.kptr_restrict at most 1.");
    ARRAY_PUSH(warnings->list, warning);
    return false;
}

/* With BPF, the switches' event goes. Alone in the list, it stays to tell of mappings and threads.
 */
static void fit_events(struct event_list *events, bool wall, bool with_bpf)
{
    struct sampled_event *first = &events->items[0];
    events->items[events->count - 1].attr.context_switch = 0;
    first->attr.context_switch = !with_bpf;
    if (with_bpf) {
        events->count = 1;
        first->attr.config = wall ? first->attr.config : PERF_COUNT_SW_DUMMY;
        first->attr.sample_type |= PERF_SAMPLE_RAW;
    }
    if (wall) {
        first->type.name = event_kind_word(EVENT_WALL);
        first->type.kind = EVENT_WALL;
        first->type.unit = unit_named("microseconds");
    }
}

struct wait_recorder *wait_recorder_new(const struct record_options *options,
                                        struct warnings *warnings, struct event_list *events,
                                        const struct target *target,
                                        const struct cpu_rings *cpu_rings)
{
    struct wait_recorder *waits = memory_new(1, sizeof *waits);
    *waits = (struct wait_recorder){.events = events,
                                    .target = target,
                                    .cpu_rings = cpu_rings,
                                    .wall = options->wall,
                                    .code = scheduler_code_find("/proc/kallsyms")};
    struct wait_probe_options wanted = {target, cpu_rings, &waits->code, options->wall,
                                        options->wakers && can_tell_wakers(&waits->code, warnings)};
    struct error why;
    waits->reported = (struct probe_waits){
        .probe = wait_probe_new(&wanted, &why),
        .times = &waits->times,
        .code = &waits->code,
        .clock_offset_ns = (uint64_t)procfs_monotonic_offset_ns(),
        .layout = &events->items[0].attr,
    };
    if (!waits->reported.probe) {
        warn_without_bpf(options, &why, warnings);
    }
    fit_events(events, options->wall, waits->reported.probe != NULL);
    return waits;
}

void wait_recorder_free(struct wait_recorder *waits)
{
    if (waits) {
        wait_probe_free(waits->reported.probe);
        probe_waits_release(&waits->reported);
        thread_times_release(&waits->times);
        free(waits);
    }
}

const struct wait_probe *wait_recorder_probe(const struct wait_recorder *waits)
{
    return waits->reported.probe;
}

bool wait_recorder_resize(struct wait_recorder *waits, uint32_t stack_copy)
{
    struct wait_probe *probe = waits->reported.probe;
    return !probe || wait_probe_open_outputs(probe, &waits->events->items[0].attr, stack_copy);
}

bool wait_recorder_start(struct wait_recorder *waits, struct stack_builder *builder,
                         uint32_t stack_copy, struct error *err)
{
    struct wait_probe *probe = waits->reported.probe;
    bool knows_cpus = probe || waits->cpu_rings->sampled.cpus.count == waits->cpu_rings->count;
    bool makes_up = waits->wall && knows_cpus;
    waits->times.builder = builder;
    waits->times.period_ns = makes_up ? waits->events->items[0].attr.sample_period : 0;
    if (!wait_recorder_resize(waits, stack_copy)) {
        error_from_errno(err, "cannot open the events through which BPF reports waits");
        return error_remedy(err, "They take CAP_PERFMON, and a descriptor for a moment.");
    }
    return wait_recorder_enrol(waits, err);
}

bool wait_recorder_enrol(struct wait_recorder *waits, struct error *err)
{
    return !waits->reported.probe || wait_probe_enrol(waits->reported.probe, err);
}

void wait_recorder_add_thread(struct wait_recorder *waits, pid_t tid,
                              const struct thread_status *status)
{
    if (!waits->reported.probe) {
        switch_waits_add_thread(&waits->times, tid, status);
    }
}

void wait_recorder_catch_up(struct wait_recorder *waits)
{
    struct wait_probe *probe = waits->reported.probe;
    if (probe && waits->reported.switch_rate.is_extreme) {
        wait_probe_economise(probe);
    }
}

bool wait_recorder_take_report(struct wait_recorder *waits, const struct perf_record *record)
{
    return waits->reported.probe && probe_waits_take(&waits->reported, record);
}

static void add_running_sample(struct wait_recorder *waits, struct perf_record record)
{
    struct thread_time *thread = thread_times_of(&waits->times, record.pid, record.tid);
    record.sample.period =
        thread_times_weigh_sample(&waits->times, thread, record.time, record.sample.period);
    stack_builder_add(waits->times.builder, &record);
}

void wait_recorder_add(struct wait_recorder *waits, const struct perf_record *record)
{
    if (record->kind != RECORD_SAMPLE) {
        if (!waits->reported.probe) {
            switch_waits_follow(&waits->times, record);
        }
        stack_builder_add(waits->times.builder, record);
    } else if (!waits->wall || record->event > 0) {
        waits->switches++;
        switch_waits_begin(&waits->times, record);
    } else if (record->tid > 0) { /* an idle CPU's time is no thread's */
        add_running_sample(waits, *record);
    }
}

bool wait_recorder_wants_cpus(const struct wait_recorder *waits)
{
    bool has_brief_threads = waits->times.at_exits_ns > TOLERATED_NS;
    return waits->reported.probe &&
           (!waits->wall || waits->reported.switch_rate.is_high || has_brief_threads);
}

void wait_recorder_survey(struct wait_recorder *waits)
{
    if (waits->reported.probe) {
        probe_waits_survey(&waits->reported);
    }
}

void wait_recorder_stop(struct wait_recorder *waits)
{
    if (waits->reported.probe) {
        wait_probe_stop(waits->reported.probe);
    }
}

static uint64_t take(volatile uint64_t *shared)
{
    return __atomic_exchange_n(shared, 0, __ATOMIC_RELAXED);
}

struct wait_account wait_recorder_cut(struct wait_recorder *waits, uint64_t end_ns,
                                      struct tally *tally)
{
    thread_times_cut(&waits->times, end_ns, tally);
    struct wait_account account = {.switches = waits->switches,
                                   .unsampled_ns = waits->times.unsampled_ns};
    waits->switches = 0;
    waits->times.unsampled_ns = 0;
    waits->times.at_exits_ns = 0;
    if (waits->reported.probe) {
        volatile struct waits_control *control = wait_probe_control(waits->reported.probe);
        account.estimated_below_ns = take(&control->estimated_below_ns);
        account.lost_ns = take(&control->lost_ns);
        account.left_out_threads = take(&control->unfollowed) > 0;
    }
    return account;
}
