#include "collector/recorder.h"

#include "collector/arch/supported/supported.h"
#include "collector/coverage/time_meter.h"
#include "collector/host/clock.h"
#include "collector/host/counter_change.h"
#include "collector/host/cpu_history.h"
#include "collector/host/describe.h"
#include "collector/host/meter.h"
#include "collector/host/own_limits.h"
#include "collector/perf/copy_size.h"
#include "collector/perf/event_lookup.h"
#include "collector/perf/event_rate.h"
#include "collector/perf/period.h"
#include "collector/perf/probe.h"
#include "collector/perf/ring_merge.h"
#include "collector/perf/switch_cost.h"
#include "collector/perf/target_name.h"
#include "collector/perf/target_title.h"
#include "collector/recording.h"
#include "collector/runtime/python/capture.h"
#include "collector/runtime/supported/supported.h"
#include "collector/stacks/sample_stack.h"
#include "collector/waits/wait_recorder.h"

#include <stdlib.h>

struct recorder {
    struct record_options options;
    struct origin origin;
    struct text title; /* of the origin */
    struct warnings warnings;
    struct event_list sampled;
    struct cpu_rings cpu_rings;
    struct event_set events;
    struct target target;
    struct copy_size copy_size;
    bool resizes;    /* the stack copy follows what the target needs */
    bool may_switch; /* to whole CPUs, for the sake of short or often switching threads */
    struct switch_cost switch_cost;

    struct module_set *modules;
    struct unwinder *unwinder;
    struct kallsyms *kallsyms;
    struct runtimes runtimes;
    struct python_capture *python;
    struct stack_builder *builder;
    struct wait_recorder *waits; /* NULL unless waits are recorded */

    uint64_t clock_offset_ns; /* from a record's time to our clock's, modulo 2^64 */
    uint64_t start_ns;
    uint64_t drained_ns; /* every record up to here has been taken in */
    uint64_t next_drain_ns;
    uint64_t last_mapping_ns;
    bool stopped;
    struct time_meter time_meter;
    struct cpu_history cpu_history;
    struct services services; /* since the last cut */

    /* As they stood at the last cut. */
    uint64_t cut_ns;
    uint64_t cut_samples;
    struct host_counters *cut_counters;

    struct own_limits own_limits;
};

/* Draining soon finds a short-lived process's files while it is there, and a stack copy that is
 * too small before many samples are cut. But each wake-up finds the caches cold, and costs as much
 * as twenty samples. */
static const uint64_t SHORTEST_PAUSE_NS = MILLISECOND_NS;
static const uint64_t PAUSE_AMID_MAPPING_NS = 20 * MILLISECOND_NS;
static const uint64_t LONGEST_PAUSE_NS = 100 * MILLISECOND_NS;

enum {
    SAMPLE_WITHOUT_COPY = 1024 /* bytes, roughly */
};

static bool open_rings(struct recorder *recorder, struct error *err)
{
    const struct record_options *options = &recorder->options;
    uint32_t usual_copy = options->frame_pointers ? FRAME_POINTER_COPY : LARGEST_COPY;
    uint32_t copy = options->stack_size ? options->stack_size : usual_copy;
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
    recorder->builder = stack_builder_new(&(struct stack_builder_options){
        .source = MODULES_LIVE,
        .modules = recorder->modules,
        .unwinder = recorder->unwinder,
        .kallsyms = recorder->kallsyms,
        .event = *recorder_event(recorder),
        .runtimes = recorder->options.native ? NULL : &recorder->runtimes,
        .stitch = !recorder->options.no_stitch && !recorder->options.frame_pointers &&
                  !recorder->options.off_cpu,
    });
    return true;
}

/* Adds what decoding cannot know: the time on our clock, and which of the events it is. */
static struct perf_record completed(const struct recorder *recorder, struct perf_record record)
{
    record.time += recorder->clock_offset_ns;
    if (record.kind == RECORD_MAP) {
        record.map.time_ns = record.time;
    }
    if (record.kind == RECORD_SAMPLE || record.kind == RECORD_SWITCH) {
        record.event = (uint8_t)event_set_event_of(&recorder->events, record.id);
    }
    if (record.kind == RECORD_SAMPLE) {
        decode_apply_event(&record.sample, &recorder->sampled.items[record.event].attr);
    }
    return record;
}

static void note_service(struct services *services, const struct perf_record *record)
{
    if (record->kind == RECORD_FORK && record->pid != record->parent.pid) {
        services_note_fork(services, record->pid, record->parent.pid);
    } else if (record->kind == RECORD_SAMPLE) {
        services_note_sample(services, record->pid);
    }
}

static void take_record(void *context, const struct perf_record *decoded)
{
    struct recorder *recorder = context;
    struct perf_record whole = completed(recorder, *decoded);
    const struct perf_record *record = &whole;
    if (record->kind == RECORD_LOST) {
        recorder->time_meter.lost_records += record->lost;
    }
    if ((recorder->waits && wait_recorder_take_report(recorder->waits, record)) ||
        !target_admits(&recorder->target, record)) {
        return;
    }
    if (recorder->options.tells_services) {
        note_service(&recorder->services, record);
    }
    if (record->kind == RECORD_MAP) {
        recorder->last_mapping_ns = record->time;
    } else if (record->kind == RECORD_SAMPLE) {
        recorder->switch_cost.sampled_tid = record->tid;
    }
    if (recorder->waits) {
        wait_recorder_add(recorder->waits, record);
    } else {
        stack_builder_add(recorder->builder, record);
    }
}

/* Takes in every record up to now. */
static void drain(struct recorder *recorder)
{
    uint64_t now = clock_now_ns();
    python_capture_begin_batch(recorder->python, recorder->drained_ns);
    uint64_t wanted_pause = stack_builder_begin_batch(recorder->builder, now);
    recorder->time_meter.lost_records += ring_merge_drain(
        recorder->cpu_rings.rings, recorder->cpu_rings.count, &recorder->sampled.items[0].attr,
        now - recorder->clock_offset_ns, take_record, recorder);
    recorder->drained_ns = now;

    /* Drain at least every 1/32 of the elapsed time, so that a late drain affects at most 3% of
     * the samples. */
    uint64_t pause = SHORTEST_PAUSE_NS + (now - recorder->start_ns) / 32;
    bool mapping = now < recorder->last_mapping_ns + 2 * SECOND_NS;
    uint64_t longest = mapping ? PAUSE_AMID_MAPPING_NS : LONGEST_PAUSE_NS;
    pause = pause < longest ? pause : longest;
    recorder->next_drain_ns = now + (wanted_pause < pause ? wanted_pause : pause);
}

/* For the steps of a job that takes longer than a ring lasts. */
static void drain_if_filling(void *context)
{
    struct recorder *recorder = context;
    if (!recorder->stopped && cpu_rings_are_filling(&recorder->cpu_rings)) {
        drain(recorder);
    }
}

/* Reads names and mappings now, in case the processes are gone by their first sample. A thread
 * that is asleep may never give a sample, so its wait starts here. */
static void add_threads_of(struct recorder *recorder, const struct id_list *pids)
{
    bool by_pid = recorder->target.kind == TARGET_PIDS;
    struct id_list tids = {0};
    for (size_t i = 0; i < pids->ids.count; i++) {
        procfs_threads(pids->ids.items[i], &tids);
    }
    for (size_t i = 0; i < tids.ids.count; i++) {
        struct thread_status status;
        if (procfs_status(tids.ids.items[i], &status) && status.state != 'Z') {
            stack_builder_add_thread(recorder->builder, tids.ids.items[i], &status, by_pid);
            if (recorder->waits) {
                wait_recorder_add_thread(recorder->waits, tids.ids.items[i], &status);
            }
        }
        if (recorder->events.meanwhile) {
            drain_if_filling(recorder);
        }
    }
    id_list_release(&tids);
}

static void add_running_threads(struct recorder *recorder)
{
    struct id_list pids = {0};
    if (recorder->target.kind == TARGET_PIDS || recorder->waits) {
        target_list_processes(&recorder->target, &pids);
    }
    add_threads_of(recorder, &pids);
    id_list_release(&pids);
}

static struct host_counters *read_counters(const struct recorder *recorder)
{
    const struct target *target = &recorder->target;
    return host_counters_read(target->kind == TARGET_PIDS ? target->pids.ids.items[0] : 0);
}

static bool begin(struct recorder *recorder, struct error *err)
{
    bool whole_cpus =
        recorder->target.kind == TARGET_CPUS && !event_is_wait(recorder_event(recorder));
    target_title(&recorder->target, &recorder->title);
    recorder->cut_counters = read_counters(recorder);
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
    recorder->events.meanwhile = enters_waits ? NULL : drain_if_filling;
    bool may_burst = event_rates_may_burst(&recorder->sampled);
    recorder->may_switch =
        recorder->target.by_thread &&
        (recorder->waits || (recorder_event(recorder)->frequency > 0 && !may_burst));
    if (may_burst) {
        own_limits_go_real_time(&recorder->own_limits);
    }
    time_meter_start(&recorder->time_meter, &recorder->target);
    if (!target_start(&recorder->target, err)) {
        return false;
    }
    add_running_threads(recorder);
    recorder->events.meanwhile = drain_if_filling;
    /* Running processes count only from the moment at which all of their threads are sampled. */
    if (recorder->target.kind == TARGET_PIDS) {
        time_meter_skip(&recorder->time_meter);
    }
    return true;
}

/* Returns true if the open events must be replaced. */
static bool equip_for_python(struct recorder *recorder)
{
    return python_capture_equip(recorder->python, &recorder->target, &recorder->events,
                                &recorder->cpu_rings);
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
    equip_for_python(recorder);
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

static bool set_up(struct recorder *recorder, struct error *err)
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

struct recorder *recorder_start(const struct record_options *options, struct error *err)
{
    struct recorder *recorder = memory_new(1, sizeof *recorder);
    recorder->options = *options;
    recorder->python = python_capture_new();
    recorder->kallsyms = kallsyms_new("/proc/kallsyms");
    recorder->clock_offset_ns = (uint64_t)procfs_monotonic_offset_ns();
    recorder->own_limits = own_limits_read();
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
    wait_recorder_free(recorder->waits);
    event_set_destruct(&recorder->events);
    event_list_release(&recorder->sampled);
    target_destruct(&recorder->target);
    python_capture_free(recorder->python);
    cpu_rings_destruct(&recorder->cpu_rings);
    stack_builder_free(recorder->builder);
    runtimes_release(&recorder->runtimes);
    unwinder_free(recorder->unwinder);
    module_set_free(recorder->modules);
    kallsyms_free(recorder->kallsyms);
    host_counters_free(recorder->cut_counters);
    services_release(&recorder->services);
    cpu_history_release(&recorder->cpu_history);
    time_meter_release(&recorder->time_meter);
    text_release(&recorder->title);
    free(recorder->warnings.list.items);
    own_limits_restore(&recorder->own_limits);
    free(recorder);
}

const struct event *recorder_event(const struct recorder *recorder)
{
    return &recorder->sampled.items[0].type;
}

void recorder_describe_events(const struct recorder *recorder, struct text *text)
{
    event_rates_describe(&recorder->sampled, text);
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

/* How long the busiest ring takes to fill, on average since the start, and at most a second. It
 * holds for the present size of the stack copy only until that is first changed. */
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
    recorder->events.stack_copy = wanted;
    recorder->resizes = (!recorder->waits || wait_recorder_resize(recorder->waits, wanted)) &&
                        target_reattach(&recorder->target);
    size->bytes = recorder->resizes ? wanted : size->bytes;
    recorder->events.stack_copy = size->bytes;
}

static void attach_late_threads(struct recorder *recorder)
{
    struct id_list pids = {0};
    target_catch_up(&recorder->target, &pids);
    for (size_t i = 0; i < pids.ids.count; i++) {
        stack_builder_reread_process(recorder->builder, pids.ids.items[i]);
    }
    id_list_release(&pids);
}

/* Gives the stack builder the record of an exec that the kernel kept from us. */
static void report_exec(struct recorder *recorder, pid_t pid)
{
    struct perf_record exec = {
        .kind = RECORD_NAME, .pid = pid, .tid = pid, .cpu = -1, .name = {"", true}};
    exec.time = recorder->drained_ns;
    stack_builder_add(recorder->builder, &exec);
    stack_builder_reread_process(recorder->builder, pid);
}

static void follow_privileged_execs(struct recorder *recorder)
{
    struct time_meter *time_meter = &recorder->time_meter;
    struct id_list regained = {0};
    struct id_list denied = {0};
    /* No sample may be taken in before its exec. */
    recorder->events.meanwhile = NULL;
    target_regain(&recorder->target, &regained, &denied);
    recorder->events.meanwhile = drain_if_filling;
    for (size_t i = 0; i < regained.ids.count; i++) {
        report_exec(recorder, regained.ids.items[i]);
    }
    time_meter->regained += regained.ids.count;
    time_meter_deny(time_meter, &denied);
    id_list_release(&regained);
    id_list_release(&denied);
}

static void follow_name(struct recorder *recorder)
{
    struct id_list found = {0};
    recorder->events.meanwhile = NULL;
    target_name_follow(&recorder->target, &found, &recorder->warnings);
    for (size_t i = 0; i < found.ids.count; i++) {
        report_exec(recorder, found.ids.items[i]);
    }
    add_threads_of(recorder, &found);
    struct error err;
    if (found.ids.count > 0 && recorder->waits && !wait_recorder_enrol(recorder->waits, &err)) {
        ARRAY_PUSH(recorder->warnings.list, err);
    }
    recorder->events.meanwhile = drain_if_filling;
    id_list_release(&found);
}

static void catch_up(struct recorder *recorder)
{
    drain(recorder);
    attach_late_threads(recorder);
    follow_privileged_execs(recorder);
    follow_name(recorder);
    if (recorder->waits) {
        wait_recorder_catch_up(recorder->waits);
    }
    if (equip_for_python(recorder)) {
        target_reattach(&recorder->target);
    }
}

/* A target that has just exited may have forked since the rings were last read. */
static bool has_left_children(struct recorder *recorder, uint64_t now_ns)
{
    catch_up(recorder);
    return target_is_alive(&recorder->target, now_ns);
}

static bool wants_cpus(struct recorder *recorder)
{
    if (recorder->waits) {
        return wait_recorder_wants_cpus(recorder->waits);
    }
    uint64_t samples = recorder_samples(recorder) - recorder->cut_samples;
    size_t events = recorder->sampled.count;
    uint64_t period_ns = period_off_beat_ns(recorder_event(recorder)->frequency);
    return time_meter_misses_threads(&recorder->time_meter, samples / events, period_ns) ||
           (recorder->options.spares_switches &&
            switch_cost_is_high(&recorder->switch_cost, recorder->drained_ns,
                                recorder_samples(recorder) / events, period_ns,
                                recorder->cpu_rings.sampled.cpus.count));
}

static void keep_accounts(struct recorder *recorder)
{
    struct time_meter *time_meter = &recorder->time_meter;
    if (recorder->drained_ns >= recorder->cpu_history.due_ns) {
        cpu_history_add(&recorder->cpu_history, host_counters_read_times());
    }
    if (time_meter_is_due(time_meter, recorder->drained_ns)) {
        time_meter_read(time_meter);
    }
    if (time_meter_sees_crowd(time_meter)) {
        own_limits_go_real_time(&recorder->own_limits);
    }
    if (recorder->may_switch && wants_cpus(recorder)) {
        recorder->may_switch = false;
        target_switch_to_cpus(&recorder->target);
    }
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
        catch_up(recorder);
        keep_accounts(recorder);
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

/* The last drain comes after the accounts are read, so that they hold no time whose samples are yet
 * to come. */
static void close_interval(struct recorder *recorder)
{
    drain(recorder);
    time_meter_read_all(&recorder->time_meter);
    if (recorder->waits) {
        wait_recorder_survey(recorder->waits);
    }
    drain(recorder);
}

void recorder_stop(struct recorder *recorder)
{
    if (recorder->stopped) {
        return;
    }
    /* Drain first. A wait that ends after the events are disabled leaves no record, and would
     * seem to last until a later drain. */
    close_interval(recorder);
    recorder->stopped = true;
    if (recorder->waits) {
        wait_recorder_stop(recorder->waits);
    }
    event_set_enable(&recorder->events, 0, recorder->events.attachments.count, false);
    own_limits_restore_priority(&recorder->own_limits);
}

int recorder_finish_command(struct recorder *recorder)
{
    return command_finish(&recorder->target.command);
}

static void cut_host_counters(struct recorder *recorder, struct recording *recording)
{
    const struct cpu_list *cpus = &recorder->cpu_rings.sampled;
    struct host_counters *before = recorder->cut_counters;
    struct host_counters *after = read_counters(recorder);
    host_describe(before, after, cpus, &recording->facts);
    cpu_history_cut(&recorder->cpu_history, host_counters_read_times(), &recording->facts);

    struct counter_change change = counter_change_between(before, after, cpus);
    recording->account.steal_ns = counter_change_sum(&change, COUNTER_STEAL) * 10 * MILLISECOND_NS;
    recording->account.busy_ns = host_busy_ns(before, after, cpus);
    counter_change_release(&change);
    host_counters_free(before);
    recorder->cut_counters = after;
}

struct recording *recorder_cut(struct recorder *recorder)
{
    if (!recorder->stopped) {
        close_interval(recorder);
    }
    struct recording *recording = memory_new(1, sizeof *recording);
    recording->source = (struct recording_source){
        .events = &recorder->sampled,
        .event = &recorder->sampled.items[0],
        .target = &recorder->target,
        .cpu_rings = &recorder->cpu_rings,
        .warnings = &recorder->warnings,
        .builder = recorder->builder,
    };
    recording->origin = recorder->origin;
    /* The time of day may have been set since the start. */
    recording->origin.start_unix_ns =
        clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - recorder->cut_ns);
    recording->services = recorder->services;
    recorder->services = (struct services){0};
    recording->origin.duration_ns = recorder->drained_ns - recorder->cut_ns;
    if (recorder->waits) {
        recording->waits =
            wait_recorder_cut(recorder->waits, recorder->drained_ns, &recording->tally);
    } else {
        stack_builder_cut(recorder->builder, recorder->drained_ns, &recording->tally);
    }
    recorder->cut_ns = recorder->drained_ns;
    recorder->cut_samples = recorder_samples(recorder);

    recording->survivors = target_survivors(&recorder->target);
    recording->account = time_meter_cut(&recorder->time_meter);
    recording->account.throttled = recording->tally.throttled;
    cut_host_counters(recorder, recording);
    recording->coverage = coverage_measure(&recording->account, recording->source.event,
                                           recording->tally.rows.table.columns[0].total);
    recording->tally.lost = recorder->sampled.count > 1 || recorder->waits
                                ? recording->account.lost_records
                                : recording->coverage.lost_samples;
    return recording;
}

void recorder_let_go(struct recorder *recorder)
{
    stack_builder_let_go(recorder->builder, recorder->drained_ns);
}

struct profile *recorder_take(struct recorder *recorder, struct error *err)
{
    struct recording *recording = recorder_cut(recorder);
    struct profile *profile = recording_name(recording, err);
    recording_free(recording);
    return profile;
}
