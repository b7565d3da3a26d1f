#include "collector/recorder_state.h"

#include "collector/arch/supported/supported.h"
#include "collector/host/clock.h"
#include "collector/perf/ring_merge.h"
#include "collector/stacks/sample_stack.h"

#include <stdlib.h>

/* Draining soon finds a short-lived process's files while it is there, and a stack copy that is
 * too small before many samples are cut. But each wake-up finds the caches cold, and costs as much
 * as twenty samples. */
static const uint64_t SHORTEST_PAUSE_NS = MILLISECOND_NS;
static const uint64_t PAUSE_AMID_MAPPING_NS = 20 * MILLISECOND_NS;
static const uint64_t LONGEST_PAUSE_NS = 100 * MILLISECOND_NS;

enum {
    PROMPT_NICENESS = -10,
    SAMPLE_WITHOUT_COPY = 1024,   /* bytes, roughly */
    SWITCHES_A_SECOND = 20 * 1000 /* on a busy CPU */
};

/* After a command has been forked, which must not inherit these. */
static void raise_own_limits(struct recorder *recorder)
{
    struct rlimit limit = recorder->descriptor_limit;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (recorder->niceness > PROMPT_NICENESS) {
        setpriority(PRIO_PROCESS, 0, PROMPT_NICENESS);
    }
}

static bool open_rings(struct recorder *recorder, struct error *err)
{
    const struct record_options *options = &recorder->options;
    struct perf_event_attr *attr = &recorder->event.attr;
    uint32_t usual_copy = options->frame_pointers ? FRAME_POINTER_COPY : LARGEST_COPY;
    uint32_t copy = options->stack_size ? options->stack_size : usual_copy;
    uint64_t rate = attr->freq ? attr->sample_freq : SWITCHES_A_SECOND;
    uint64_t bytes_a_second = rate * (SAMPLE_WITHOUT_COPY + copy);
    if (!cpu_rings_map(&recorder->cpu_rings, &recorder->event, bytes_a_second, &recorder->warnings,
                       err)) {
        return false;
    }
    recorder->copy_size = copy_size_for_ring(recorder->cpu_rings.ring_size);
    recorder->resizes = !options->frame_pointers && !options->stack_size;
    attr->sample_stack_user =
        copy < recorder->copy_size.bytes ? copy & ~7U : recorder->copy_size.bytes;
    recorder->events = (struct event_set){.cpu_rings = &recorder->cpu_rings, .attr = *attr};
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
    recorder->builder = stack_builder_new(&(struct stack_builder_options){
        .source = MODULES_LIVE,
        .modules = recorder->modules,
        .unwinder = recorder->unwinder,
        .kallsyms = recorder->kallsyms,
        .off_cpu = recorder->options.off_cpu,
        .stitch = !recorder->options.no_stitch && !recorder->options.frame_pointers,
        .only_targets = recorder->target.kind == TARGET_PIDS && !recorder->target.by_thread,
    });
    return true;
}

/* Reads names and mappings now, in case the processes are gone by their first sample. Off-CPU,
 * notes who is asleep: they may never give a sample. */
static void meet_threads(struct recorder *recorder)
{
    struct process_table *table = stack_builder_processes(recorder->builder);
    bool off_cpu = recorder->options.off_cpu;
    struct id_list pids = {0};
    struct id_list tids = {0};
    if (off_cpu || recorder->target.kind == TARGET_PIDS) {
        target_list_processes(&recorder->target, &pids);
    }
    for (size_t i = 0; i < pids.ids.count; i++) {
        tids.ids.count = 0;
        procfs_threads(pids.ids.items[i], &tids);
        for (size_t j = 0; j < tids.ids.count; j++) {
            struct thread_status status;
            if (!procfs_status(tids.ids.items[j], &status) || status.state == 'Z') {
                continue;
            }
            struct thread *thread = process_table_thread(table, status.pid, tids.ids.items[j]);
            thread_set_name(thread, status.name);
            if (recorder->target.kind == TARGET_PIDS) {
                process_table_complete(table, thread);
            }
            if (off_cpu && status.state != 'R') {
                stack_builder_already_waiting(recorder->builder, thread);
            }
        }
    }
    id_list_release(&tids);
    id_list_release(&pids);
}

struct host_counters *recorder_read_counters(const struct recorder *recorder)
{
    const struct target *target = &recorder->target;
    return host_counters_read(target->kind == TARGET_PIDS ? target->pids.ids.items[0] : 0);
}

static bool begin(struct recorder *recorder, struct error *err)
{
    bool whole_cpus = recorder->target.kind == TARGET_CPUS && !recorder->options.off_cpu;
    recorder->cut_counters = recorder_read_counters(recorder);
    recorder->origin = (struct origin){
        .title = text_string(&recorder->target.title),
        .whole_cpus = whole_cpus ? (uint32_t)recorder->cpu_rings.sampled.cpus.count : 0,
        .start_unix_ns = clock_read_ns(CLOCK_REALTIME),
    };
    recorder->start_ns = clock_now_ns();
    recorder->cut_ns = recorder->start_ns;
    recorder->drained_ns = recorder->start_ns;
    stack_builder_start_at(recorder->builder, recorder->start_ns);
    if (!target_start(&recorder->target, err)) {
        return false;
    }
    meet_threads(recorder);
    return true;
}

static bool set_up(struct recorder *recorder, struct error *err)
{
    const struct record_options *options = &recorder->options;
    struct warnings *warnings = &recorder->warnings;
    struct cpu_rings *cpu_rings = &recorder->cpu_rings;
    if (!target_construct(&recorder->target, options, warnings, err)) {
        return false;
    }
    raise_own_limits(recorder);
    return cpu_rings_construct(cpu_rings, options->cpus, err) &&
           probe_event(&recorder->event, options, cpu_rings->sampled.cpus.items[0],
                       recorder->kallsyms, warnings, err) &&
           target_plan(&recorder->target, cpu_rings, warnings, err) && open_rings(recorder, err) &&
           open_stack_builder(recorder, err) &&
           target_attach(&recorder->target, &recorder->events,
                         stack_builder_processes(recorder->builder), warnings, err) &&
           begin(recorder, err);
}

struct recorder *recorder_start(const struct record_options *options, struct error *err)
{
    struct recorder *recorder = memory_new(1, sizeof *recorder);
    recorder->options = *options;
    recorder->kallsyms = kallsyms_new("/proc/kallsyms");
    recorder->clock_offset_ns = (uint64_t)procfs_monotonic_offset_ns();
    recorder->niceness = getpriority(PRIO_PROCESS, 0);
    getrlimit(RLIMIT_NOFILE, &recorder->descriptor_limit);
    if (!set_up(recorder, err)) {
        recorder_free(recorder);
        return NULL;
    }
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder) {
        return;
    }
    event_set_destruct(&recorder->events);
    target_destruct(&recorder->target);
    cpu_rings_destruct(&recorder->cpu_rings);
    stack_builder_free(recorder->builder);
    unwinder_free(recorder->unwinder);
    module_set_free(recorder->modules);
    kallsyms_free(recorder->kallsyms);
    host_counters_free(recorder->cut_counters);
    free(recorder->warnings.list.items);
    setrlimit(RLIMIT_NOFILE, &recorder->descriptor_limit);
    setpriority(PRIO_PROCESS, 0, recorder->niceness);
    free(recorder);
}

const struct event *recorder_event(const struct recorder *recorder)
{
    return &recorder->event.type;
}

const struct origin *recorder_origin(const struct recorder *recorder)
{
    return &recorder->origin;
}

const struct error *recorder_warning(const struct recorder *recorder, size_t position)
{
    return position < recorder->warnings.list.count ? &recorder->warnings.list.items[position]
                                                    : NULL;
}

static void take_record(void *context, const struct perf_record *record)
{
    struct recorder *recorder = context;
    struct perf_record shifted;
    if (recorder->clock_offset_ns != 0) {
        shifted = *record;
        shifted.time += recorder->clock_offset_ns;
        if (shifted.kind == RECORD_MAP) {
            shifted.map.time_ns = shifted.time;
        }
        record = &shifted;
    }
    if (record->kind == RECORD_LOST) {
        recorder->lost_in_records += record->lost;
    } else if (record->kind == RECORD_MAP) {
        recorder->last_mapping_ns = record->time;
    }
    if (target_admits(&recorder->target, record)) {
        stack_builder_add(recorder->builder, record);
    }
}

void recorder_drain(struct recorder *recorder)
{
    uint64_t now = clock_now_ns();
    uint64_t wanted_pause = stack_builder_begin_batch(recorder->builder, now);
    recorder->lost_in_records += ring_merge_drain(
        recorder->cpu_rings.rings, recorder->cpu_rings.count, &recorder->events.attr,
        now - recorder->clock_offset_ns, take_record, recorder);
    recorder->drained_ns = now;

    /* What one late batch can spoil stays a small part of the recording so far. */
    uint64_t pause = SHORTEST_PAUSE_NS + (now - recorder->start_ns) / 32;
    bool mapping = now < recorder->last_mapping_ns + 2 * SECOND_NS;
    uint64_t longest = mapping ? PAUSE_AMID_MAPPING_NS : LONGEST_PAUSE_NS;
    pause = pause < longest ? pause : longest;
    recorder->next_drain_ns = now + (wanted_pause < pause ? wanted_pause : pause);
}

/* How long the busiest ring has lasted on average, which is at the present size until it is
 * first changed. */
static uint64_t ring_fill_ns(const struct recorder *recorder, uint64_t elapsed_ns)
{
    uint64_t most = 1;
    for (size_t i = 0; i < recorder->cpu_rings.count; i++) {
        most = recorder->cpu_rings.rings[i].head > most ? recorder->cpu_rings.rings[i].head : most;
    }
    double fill_ns = (double)elapsed_ns * (double)recorder->cpu_rings.ring_size / (double)most;
    return fill_ns < (double)SECOND_NS ? (uint64_t)fill_ns : SECOND_NS;
}

static void fit_stack_copy(struct recorder *recorder)
{
    struct copy_size *size = &recorder->copy_size;
    uint64_t elapsed_ns = recorder->drained_ns - recorder->start_ns;
    uint32_t wanted = copy_size_wanted(size, stack_builder_copy_use(recorder->builder),
                                       stack_builder_samples(recorder->builder), elapsed_ns,
                                       ring_fill_ns(recorder, elapsed_ns));
    if (wanted == size->bytes) {
        return;
    }
    recorder->events.attr.sample_stack_user = wanted;
    recorder->resizes = target_reattach(&recorder->target);
    size->bytes = recorder->resizes ? wanted : size->bytes;
    recorder->events.attr.sample_stack_user = size->bytes;
}

/* A target that has just exited may have forked since the rings were last read. */
static bool has_left_children(struct recorder *recorder, uint64_t now_ns)
{
    recorder_drain(recorder);
    target_catch_up(&recorder->target);
    return target_is_alive(&recorder->target, now_ns);
}

bool recorder_run(struct recorder *recorder, uint64_t until_ns)
{
    for (;;) {
        uint64_t now = clock_now_ns();
        if (!target_is_alive(&recorder->target, now) && !has_left_children(recorder, now)) {
            return false;
        }
        if (now - recorder->start_ns >= until_ns) {
            return true;
        }
        uint64_t left = until_ns - (now - recorder->start_ns);
        uint64_t pause = recorder->next_drain_ns > now ? recorder->next_drain_ns - now : 0;
        if (!cpu_rings_wait(&recorder->cpu_rings, pause < left ? pause : left)) {
            return true;
        }
        recorder_drain(recorder);
        target_catch_up(&recorder->target);
        if (recorder->resizes) {
            fit_stack_copy(recorder);
        }
    }
}

uint64_t recorder_elapsed_ns(const struct recorder *recorder)
{
    return (recorder->stopped ? recorder->drained_ns : clock_now_ns()) - recorder->start_ns;
}

uint64_t recorder_samples(const struct recorder *recorder)
{
    return stack_builder_samples(recorder->builder);
}

void recorder_stop(struct recorder *recorder)
{
    if (recorder->stopped) {
        return;
    }
    /* Off-CPU, a wait whose end went unrecorded must not seem to last until we are done here. */
    recorder_drain(recorder);
    event_set_enable(&recorder->events, 0, recorder->events.attachments.count, false);
    recorder->stopped = true;
    setpriority(PRIO_PROCESS, 0, recorder->niceness);
}

int recorder_finish_command(struct recorder *recorder)
{
    return command_finish(&recorder->target.command);
}

struct profile *record_for(const struct record_options *options, uint64_t duration_ns,
                           struct error *err)
{
    struct recorder *recorder = recorder_start(options, err);
    if (!recorder) {
        return NULL;
    }
    recorder_run(recorder, duration_ns);
    recorder_stop(recorder);
    struct profile *profile = recorder_take(recorder, err);
    recorder_free(recorder);
    return profile;
}
