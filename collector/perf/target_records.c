/* The part of target.h that picks out a target's records, and follows its threads by them. */
#include "collector/host/clock.h"
#include "collector/perf/target.h"

/* A child inherits its parent's events early in fork, and the fork record is written late. So a
 * child that is reported this soon after we attached may have inherited none. */
static const uint64_t FORK_IN_FLIGHT_NS = 10 * MILLISECOND_NS;

/* Those of the record's thread, or of its CPU. */
static struct newest_attachments *newest_of(struct target *target, const struct perf_record *record)
{
    if (target->by_thread) {
        return &target_threads_add(&target->threads, record->pid, record->tid)->newest;
    }
    while (target->newest_on_cpu.count <= (size_t)record->cpu) {
        ARRAY_PUSH(target->newest_on_cpu, (struct newest_attachments){0});
    }
    return &target->newest_on_cpu.items[record->cpu];
}

/* Most kernels since 6.3 describe a software event, such as a page fault, once for all that sample
 * it. So an older attachment's sample comes with the id and the time of the newer one's. */
static bool is_echo(struct newest_attachments *newest, const struct perf_record *record)
{
    bool same =
        record->time != 0 && record->time == newest->last_ns && record->id == newest->last_id;
    newest->last_id = record->id;
    newest->last_ns = record->time;
    return same;
}

static bool is_duplicate(struct target *target, const struct perf_record *record)
{
    struct newest_attachments *all = newest_of(target, record);
    uint32_t *newest = &all->of_event[record->event];
    uint32_t attachment = (uint32_t)event_set_attachment_of(target->events, record->id);
    bool is_sample = record->kind == RECORD_SAMPLE;
    bool echo = is_sample && is_echo(all, record) && target->events->attachments.count > 1;
    attachment = attachment > target->replaced ? attachment : target->replaced;
    *newest = attachment > *newest ? attachment : *newest;
    bool duplicate = echo || attachment != *newest;
    if (duplicate && is_sample) {
        target->duplicate_weights[record->event] += record->sample.period;
    }
    return duplicate;
}

/* Events of whole CPUs also report the processes that were not asked for. */
static bool is_outsider(const struct target *target, pid_t pid)
{
    return target_is_processes(target) && !target->by_thread &&
           !target_threads_has_process(&target->threads, pid);
}

/* Returns false for the record of an outsider. */
static bool follow_threads(struct target *target, const struct perf_record *record)
{
    bool forks = record->kind == RECORD_FORK;
    if (is_outsider(target, forks ? record->parent.pid : record->pid)) {
        if (forks) {
            target_threads_disown(&target->threads, record->tid);
        }
        return false;
    }
    target_threads_follow(&target->threads, record);
    if (target->by_thread && forks && record->time < target->attached_ns + FORK_IN_FLIGHT_NS &&
        !id_list_has(&target->in_flight, record->tid)) {
        ARRAY_PUSH(target->in_flight.ids, record->tid);
    }
    target->forks += forks;
    target->has_reported = true;
    if (record->kind == RECORD_EXIT) {
        target->exits++;
        target->exits_by_thread += target->by_thread;
        if (record->tid == record->pid) {
            ARRAY_PUSH(target->departed.ids, record->pid);
        }
    }
    return true;
}

bool target_admits(struct target *target, const struct perf_record *record)
{
    switch (record->kind) {
    case RECORD_MAP:
    case RECORD_NAME:
    case RECORD_FORK:
    case RECORD_EXIT:
        return !target_is_processes(target) || follow_threads(target, record);
    case RECORD_SAMPLE:
    case RECORD_SWITCH: {
        bool is_ours = record->kind == RECORD_SWITCH || !is_outsider(target, record->pid);
        if (target->by_thread ||
            (record->kind == RECORD_SAMPLE && target->kind == TARGET_PIDS && is_ours)) {
            target->verified_ns = record->time;
        }
        if (record->cpu >= 0 && is_duplicate(target, record)) {
            return false;
        }
        return is_ours;
    }
    default:
        return true;
    }
}
