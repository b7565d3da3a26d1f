#include "collector/recorder/setup.h"

#include "collector/arch/supported/supported.h"
#include "collector/host/clock.h"
#include "collector/perf/event_rate.h"
#include "collector/perf/probe.h"
#include "collector/perf/target_title.h"
#include "collector/recorder/follow.h"
#include "collector/recorder/intake.h"
#include "collector/runtime/supported/supported.h"
#include "collector/stacks/sample_stack.h"

enum {
    SAMPLE_WITHOUT_COPY = 1024 /* bytes, roughly */
};

static bool open_rings(struct recorder *recorder, struct error *err)
{
    const struct record_options *options = &recorder->options;
    uint32_t usual_copy = options->frame_pointers ? FRAME_POINTER_COPY : LARGEST_COPY;
    uint32_t copy = options->stack_size ? options->stack_size : usual_copy;
    recorder->cpu_rings.wakes_seldom = options->series_directory != NULL;
    if (!cpu_rings_map(&recorder->cpu_rings, &recorder->sampled, SAMPLE_WITHOUT_COPY + copy,
                       &recorder->warnings, err)) {
        return false;
    }
    recorder->copy_size = copy_size_for_ring(recorder->cpu_rings.ring_size);
    recorder->resizes = !options->frame_pointers && !options->stack_size;
    if (recorder->resizes) {
        copy_size_start_small(&recorder->copy_size, recorder->cpu_rings.ring_size,
                              event_rates_burst(&recorder->sampled));
    }
    recorder->events = (struct event_set){
        .cpu_rings = &recorder->cpu_rings,
        .sampled = &recorder->sampled,
        .stack_copy = copy < recorder->copy_size.bytes ? copy & ~7U : recorder->copy_size.bytes,
    };
    return true;
}

static bool open_stack_builder(struct recorder *recorder, struct error *err)
{
    const struct arch *arch = arch_require_host(err);
    recorder->unwinder = arch ? unwinder_new(arch, err) : NULL;
    if (!recorder->unwinder) {
        return false;
    }
    recorder->modules = module_set_new(MODULES_LIVE);
    recorder->runtimes = (struct runtimes){.table = SUPPORTED_RUNTIMES,
                                           .arch = arch,
                                           .python = recorder->python,
                                           .copies_stacks = !recorder->options.frame_pointers};
    const char *directory = recorder->options.series_directory;
    if (directory) {
        recorder->caches = (struct naming_caches){name_cache_new(), section_cache_new(directory)};
        kallsyms_prepare(recorder->kallsyms);
    }
    recorder->builder = stack_builder_new(&(struct stack_builder_options){
        .source = MODULES_LIVE,
        .modules = recorder->modules,
        .unwinder = recorder->unwinder,
        .kallsyms = recorder->kallsyms,
        .caches = recorder->caches,
        .event = *first_event(recorder),
        .runtimes = recorder->options.native ? NULL : &recorder->runtimes,
        .stitch = !recorder->options.no_stitch && !recorder->options.frame_pointers &&
                  !recorder->options.off_cpu,
    });
    return true;
}

static void add_running_threads(struct recorder *recorder)
{
    struct id_list pids = {0};
    if (recorder->target.kind == TARGET_PIDS || recorder->waits) {
        target_list_processes(&recorder->target, &pids);
    }
    follow_add_threads(recorder, &pids);
    id_list_release(&pids);
}

struct host_counters *recorder_read_counters(const struct recorder *recorder)
{
    const struct target *target = &recorder->target;
    return host_counters_read(target->kind == TARGET_PIDS ? target->pids.ids.items[0] : 0);
}

static bool begin(struct recorder *recorder, struct error *err)
{
    bool whole_cpus = recorder->target.kind == TARGET_CPUS && !event_is_wait(first_event(recorder));
    target_title(&recorder->target, &recorder->title);
    recorder->cut_counters = recorder_read_counters(recorder);
    recorder->cpu_history =
        cpu_history_start(&recorder->cpu_rings.sampled, host_counters_read_times());
    if (recorder->waits && !wait_recorder_start(recorder->waits, recorder->builder,
                                                recorder->events.stack_copy, err)) {
        return false;
    }
    recorder->origin = (struct origin){
        .title = text_string(&recorder->title),
        .whole_cpus = whole_cpus ? (uint32_t)recorder->cpu_rings.sampled.cpus.count : 0,
        .start_unix_ns = clock_read_ns(CLOCK_REALTIME),
    };
    recorder->start_ns = clock_now_ns();
    recorder->cut_ns = recorder->start_ns;
    recorder->drained_ns = recorder->start_ns;
    stack_builder_start_at(recorder->builder, recorder->start_ns);
    /* Without BPF, a wait that began earlier must be entered before any record of its thread. */
    bool enters_waits = recorder->waits && !wait_recorder_probe(recorder->waits);
    recorder->events.context = recorder;
    recorder->events.meanwhile = enters_waits ? NULL : intake_drain_if_filling;
    bool may_burst = event_rates_may_burst(&recorder->sampled);
    recorder->may_switch =
        recorder->target.by_thread &&
        (recorder->waits || (first_event(recorder)->frequency > 0 && !may_burst));
    if (may_burst) {
        own_limits_go_real_time(&recorder->own_limits);
    }
    time_meter_start(&recorder->time_meter, &recorder->target);
    if (!target_start(&recorder->target, err)) {
        return false;
    }
    add_running_threads(recorder);
    recorder->events.meanwhile = intake_drain_if_filling;
    /* Running processes count only from the moment at which all of their threads are sampled. */
    if (recorder->target.kind == TARGET_PIDS) {
        time_meter_skip(&recorder->time_meter);
    }
    return true;
}

static bool attach(struct recorder *recorder, struct error *err)
{
    const struct wait_probe *probe = recorder->waits ? wait_recorder_probe(recorder->waits) : NULL;
    if (probe) {
        struct wait_probe_hook wait = wait_probe_after_wait(probe);
        struct wait_probe_hook waking = wait_probe_after_waking(probe);
        python_capture_follow(recorder->python, wait.program_array, wait.type);
        python_capture_follow(recorder->python, waking.program_array, waking.type);
    }
    follow_equip_for_python(recorder);
    return target_attach(&recorder->target, &recorder->events, &recorder->warnings, err);
}

static bool choose_events(struct recorder *recorder, struct error *err)
{
    const struct record_options *options = &recorder->options;
    if (!probe_events(&recorder->sampled, options, &recorder->cpu_rings.sampled, recorder->kallsyms,
                      &recorder->warnings, err)) {
        return false;
    }
    if (options->off_cpu || options->wall) {
        recorder->waits = wait_recorder_new(options, &recorder->warnings, &recorder->sampled,
                                            &recorder->target, &recorder->cpu_rings);
        recorder->target.prefers_cpus = wait_recorder_wants_cpus(recorder->waits);
    }
    return true;
}

bool recorder_set_up(struct recorder *recorder, struct error *err)
{
    const struct record_options *options = &recorder->options;
    struct warnings *warnings = &recorder->warnings;
    struct cpu_rings *cpu_rings = &recorder->cpu_rings;
    if (!target_construct(&recorder->target, options, warnings, err)) {
        return false;
    }
    own_limits_raise(&recorder->own_limits);
    python_capture_prepare(recorder->python, &recorder->target, &recorder->options, warnings);
    return cpu_rings_construct(cpu_rings, options->cpus, err) && choose_events(recorder, err) &&
           cpu_rings_fit_events(cpu_rings, &recorder->sampled, warnings, err) &&
           target_plan(&recorder->target, cpu_rings, warnings, err) && open_rings(recorder, err) &&
           open_stack_builder(recorder, err) && attach(recorder, err) && begin(recorder, err);
}
