#include "collector/recorder/follow.h"

#include "collector/perf/target_name.h"
#include "collector/recorder/intake.h"

void follow_add_threads(struct recorder *recorder, const struct id_list *pids)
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
            intake_drain_if_filling(recorder);
        }
    }
    id_list_release(&tids);
}

bool follow_equip_for_python(struct recorder *recorder)
{
    return python_capture_equip(recorder->python, &recorder->target, &recorder->events,
                                &recorder->cpu_rings);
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
    recorder->events.meanwhile = intake_drain_if_filling;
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
    follow_add_threads(recorder, &found);
    struct error err;
    if (found.ids.count > 0 && recorder->waits && !wait_recorder_enrol(recorder->waits, &err)) {
        ARRAY_PUSH(recorder->warnings.list, err);
    }
    recorder->events.meanwhile = intake_drain_if_filling;
    id_list_release(&found);
}

void follow_catch_up(struct recorder *recorder)
{
    intake_drain(recorder);
    attach_late_threads(recorder);
    follow_privileged_execs(recorder);
    follow_name(recorder);
    if (recorder->waits) {
        wait_recorder_catch_up(recorder->waits);
    }
    if (follow_equip_for_python(recorder)) {
        target_reattach(&recorder->target);
    }
}
