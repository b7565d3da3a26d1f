#include "collector/recorder.h"

#include "collector/host/clock.h"
#include "collector/host/counter_change.h"
#include "collector/host/describe.h"
#include "collector/host/meter.h"
#include "collector/perf/event_lookup.h"
#include "collector/perf/event_rate.h"
#include "collector/perf/period.h"
#include "collector/recorder/follow.h"
#include "collector/recorder/intake.h"
#include "collector/recorder/setup.h"
#include "collector/recording.h"

#include <stdlib.h>

struct recorder *recorder_start(const struct record_options *options, struct error *err)
{
    struct recorder *recorder = memory_new(1, sizeof *recorder);
    recorder->options = *options;
    recorder->python = python_capture_new();
    recorder->kallsyms = kallsyms_new("/proc/kallsyms");
    recorder->clock_offset_ns = (uint64_t)procfs_monotonic_offset_ns();
    recorder->own_limits = own_limits_read();
    if (!recorder_set_up(recorder, err)) {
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
    name_cache_free(recorder->caches.names);
    section_cache_free(recorder->caches.sections);
    host_counters_free(recorder->cut_counters);
    facts_release(&recorder->identity);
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
    return first_event(recorder);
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

/* The target pays for all that a sample gathers, so samples leave out what it has not needed. */
static void fit_samples(struct recorder *recorder)
{
    struct event_set *events = &recorder->events;
    struct copy_size *size = &recorder->copy_size;
    struct copy_use use = stack_builder_copy_use(recorder->builder);
    uint64_t elapsed_ns = recorder->drained_ns - recorder->start_ns;
    uint32_t wanted = copy_size_wanted(size, use, stack_builder_samples(recorder->builder),
                                       elapsed_ns, ring_fill_ns(recorder, elapsed_ns));
    bool omitted = events->omits_returns;
    events->omits_returns = size->settled && !use.needs_returns && !recorder->waits;
    if (wanted == size->bytes && events->omits_returns == omitted) {
        return;
    }
    events->stack_copy = wanted;
    recorder->resizes = (!recorder->waits || wait_recorder_resize(recorder->waits, wanted)) &&
                        target_reattach(&recorder->target);
    size->bytes = recorder->resizes ? wanted : size->bytes;
    events->stack_copy = size->bytes;
    events->omits_returns &= recorder->resizes;
}

/* A target that has just exited may have forked since the rings were last read. */
static bool has_left_children(struct recorder *recorder, uint64_t now_ns)
{
    follow_catch_up(recorder);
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
    time_meter_keep_up(time_meter, recorder->drained_ns);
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
        follow_catch_up(recorder);
        keep_accounts(recorder);
        if (recorder->resizes) {
            fit_samples(recorder);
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
    intake_drain(recorder);
    time_meter_read_all(&recorder->time_meter);
    if (recorder->waits) {
        wait_recorder_survey(recorder->waits);
    }
    intake_drain(recorder);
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
    struct host_counters *after = recorder_read_counters(recorder);
    if (recorder->drained_ns >= recorder->identity_due_ns) {
        recorder->identity_due_ns = recorder->drained_ns + 60 * SECOND_NS;
        facts_release(&recorder->identity);
        host_describe_identity(&recorder->identity);
    }
    facts_set_all(&recording->facts, &recorder->identity);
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
