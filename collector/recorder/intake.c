#include "collector/recorder/intake.h"

#include "collector/host/clock.h"
#include "collector/perf/ring_merge.h"

/* Draining soon finds a short-lived process's files while it is there, and a stack copy that is
 * too small before many samples are cut. But each wake-up finds the caches cold, and costs as much
 * as twenty samples. */
static const uint64_t SHORTEST_PAUSE_NS = MILLISECOND_NS;
static const uint64_t PAUSE_AMID_MAPPING_NS = 20 * MILLISECOND_NS;
static const uint64_t USUAL_PAUSE_NS = 100 * MILLISECOND_NS;
static const uint64_t SAMPLES_IN_CALM_PAUSE = 50;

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

/* A series at a low rate would spend most of its time waking up, so it waits longer while no new
 * code turns up. */
static uint64_t longest_pause(const struct recorder *recorder, uint64_t now)
{
    if (now < recorder->last_mapping_ns + 2 * SECOND_NS) {
        return PAUSE_AMID_MAPPING_NS;
    }
    uint64_t frequency = first_event(recorder)->frequency;
    if (!recorder->options.series_directory || recorder->waits || frequency == 0 ||
        recorder->target.name_search.found_none ||
        now < recorder->last_mapping_ns + 10 * SECOND_NS) {
        return USUAL_PAUSE_NS;
    }
    uint64_t pause = SAMPLES_IN_CALM_PAUSE * SECOND_NS / frequency;
    pause = pause < RECORDER_LONGEST_PAUSE_NS ? pause : RECORDER_LONGEST_PAUSE_NS;
    return pause > USUAL_PAUSE_NS ? pause : USUAL_PAUSE_NS;
}

void intake_drain(struct recorder *recorder)
{
    uint64_t now = clock_now_ns();
    python_capture_begin_batch(recorder->python, recorder->drained_ns);
    uint64_t wanted_pause = stack_builder_begin_batch(recorder->builder, now);
    recorder->time_meter.lost_records += ring_merge_drain(
        recorder->cpu_rings.rings, recorder->cpu_rings.count, &recorder->sampled.items[0].attr,
        now - recorder->clock_offset_ns, take_record, recorder);
    recorder->drained_ns = now;

    /* Drain at least every 1/32 of the elapsed time, so that a late drain affects at most 3% of
     * the samples. A calm series will run far longer than it has so far. */
    uint64_t longest = longest_pause(recorder, now);
    uint64_t parts = longest > USUAL_PAUSE_NS ? 4 : 32;
    uint64_t pause = SHORTEST_PAUSE_NS + (now - recorder->start_ns) / parts;
    pause = pause < longest ? pause : longest;
    recorder->next_drain_ns = now + (wanted_pause < pause ? wanted_pause : pause);
}

void intake_drain_if_filling(void *context)
{
    struct recorder *recorder = context;
    if (!recorder->stopped && cpu_rings_are_filling(&recorder->cpu_rings)) {
        intake_drain(recorder);
    }
}
