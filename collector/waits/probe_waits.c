#include "collector/waits/probe_waits.h"

#include "collector/waits/blocked_stack.h"

#include <stdlib.h>
#include <string.h>

#define INTERRUPT_COMMAND "[interrupt]"

enum {
    SURVEY_ROUNDS = 4
};

void probe_waits_release(struct probe_waits *waits)
{
    wait_pace_release(&waits->pace);
    free(waits->chain.items);
}

static void add_frames(struct probe_waits *waits, const uint64_t *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ARRAY_PUSH(waits->chain, frames[i]);
    }
}

/* The sample's stack, less the frames of our own programs. */
static struct unwound_sample unwind(struct probe_waits *waits, const struct perf_record *record)
{
    struct perf_record trimmed = *record;
    const struct sample *sample = &record->sample;
    size_t first = scheduler_code_probe_frames(waits->code, sample->chain, sample->chain_length);
    if (first > 0) {
        waits->chain.count = 0;
        ARRAY_PUSH(waits->chain, (uint64_t)PERF_CONTEXT_KERNEL);
        add_frames(waits, sample->chain + first, sample->chain_length - first);
        trimmed.sample.chain = waits->chain.items;
        trimmed.sample.chain_length = waits->chain.count;
    }
    struct unwound_sample unwound;
    stack_builder_unwind(waits->times->builder, &trimmed, &unwound);
    return unwound;
}

static struct timed_wait wait_of(const struct probe_waits *waits, const struct thread_clock *clock,
                                 struct unwound_sample sample)
{
    uint64_t woken_ns = clock->flags & WAIT_NEWBORN ? clock->since_ns : clock->woken_ns;
    sample.time_ns = clock->since_ns + waits->clock_offset_ns;
    return (struct timed_wait){.sample = sample,
                               .woken_ns = woken_ns ? woken_ns + waits->clock_offset_ns : 0,
                               .preempted = clock->flags & WAIT_PREEMPTED,
                               .began_earlier = clock->flags & WAIT_BEGAN_EARLIER};
}

/* How much longer the thread has run than we knew. A survey can be ahead of the messages that are
 * still in the rings. */
static uint64_t take_running(struct thread_time *thread, const struct thread_clock *clock)
{
    if (clock->born_ns > thread->born_ns) {
        thread->born_ns = clock->born_ns;
        thread->ran_ns = 0;
    }
    bool is_news = clock->born_ns == thread->born_ns && clock->ran_ns > thread->ran_ns;
    uint64_t more_ns = is_news ? clock->ran_ns - thread->ran_ns : 0;
    thread->ran_ns += more_ns;
    return more_ns;
}

static struct raw_waker waker_of(const struct probe_waits *waits, const struct thread_time *woken,
                                 const struct wait_message *message)
{
    const struct waker_report *report = &message->waker;
    struct raw_stacks *stacks = &stack_builder_tally(waits->times->builder)->stacks;
    if (report->kind == WOKEN_BY_UNKNOWN) {
        return (struct raw_waker){0};
    }
    if (report->kind == WOKEN_BY_INTERRUPT) {
        struct raw_stack stack =
            raw_stacks_push_label(stacks, RAW_STACK_EMPTY, RAW_COMMAND, INTERRUPT_COMMAND);
        size_t first = scheduler_code_probe_frames(waits->code, report->frames, report->depth);
        for (size_t i = report->depth; i-- > first;) {
            stack = raw_stacks_push(stacks, stack, RAW_KERNEL, report->frames[i]);
        }
        return (struct raw_waker){.stack = stack, .interrupt = true};
    }
    if (report->kind == WOKEN_BY_TARGET && woken->waker_of_ns == message->clock.since_ns) {
        return woken->waker;
    }
    char command[WAITS_COMMAND_SIZE + 1] = "";
    memcpy(command, report->command, WAITS_COMMAND_SIZE);
    return (struct raw_waker){
        .stack = raw_stacks_push_label(stacks, RAW_STACK_EMPTY, RAW_COMMAND, command),
        .pid = report->pid,
        .tid = report->tid,
        .outside = report->kind == WOKEN_BY_OUTSIDER};
}

static void take_wait(struct probe_waits *waits, const struct perf_record *record,
                      const struct wait_message *message)
{
    struct timed_wait wait = wait_of(waits, &message->clock, unwind(waits, record));
    struct thread_time *thread = thread_times_of(waits->times, record->pid, record->tid);
    uint64_t running_ns = take_running(thread, &message->clock);
    if (running_ns > 0) {
        thread_times_add_running(waits->times, thread, running_ns, wait.sample.time_ns);
    }
    wait.sample.weight = message->weight_ns;
    wait.end_ns = message->end_ns + waits->clock_offset_ns;
    thread->known_ns = wait.end_ns;
    switch_rate_count(&waits->switch_rate, message->passed_over + 1, record->time);
    wait.waker = waker_of(waits, thread, message);
    tally_add_wait(stack_builder_tally(waits->times->builder), &wait);
    thread->waker = (struct raw_waker){0};
    thread->waiting &= thread->wait.sample.time_ns > wait.sample.time_ns;
}

static void take_waking(struct probe_waits *waits, const struct perf_record *record,
                        const struct wait_message *message)
{
    struct raw_stack stack = unwind(waits, record).stack;
    if (message->wakee_tid > 0) {
        struct thread_time *woken =
            thread_times_of(waits->times, message->wakee_pid, message->wakee_tid);
        woken->waker = (struct raw_waker){
            .stack = stack, .pid = message->waker.pid, .tid = message->waker.tid};
        woken->waker_of_ns = message->clock.since_ns;
    }
}

static void take_exit(struct probe_waits *waits, const struct perf_record *record,
                      const struct wait_message *message)
{
    struct thread_time *thread = thread_times_of(waits->times, record->pid, record->tid);
    thread->unsampled_ns += (int64_t)take_running(thread, &message->clock);
    thread_times_end_thread(waits->times, thread, record->time);
}

bool probe_waits_take(struct probe_waits *waits, const struct perf_record *record)
{
    /* Other events' samples have four bytes of padding. */
    if (record->kind != RECORD_SAMPLE || record->sample.raw_size < sizeof(uint64_t)) {
        return false;
    }
    struct wait_message message;
    size_t size = record->sample.raw_size;
    memcpy(&message, record->sample.raw, size < sizeof message ? size : sizeof message);
    volatile uint64_t *long_ns = &wait_probe_control(waits->probe)->long_ns;
    uint64_t wanted_ns = wait_pace_count(&waits->pace, record->cpu, record->time, *long_ns);
    if (wanted_ns != *long_ns) {
        *long_ns = wanted_ns;
    }
    if (message.kind == MESSAGE_WAKING) {
        take_waking(waits, record, &message);
    } else if (record->tid > 0) { /* otherwise it is outside our pid namespace */
        (message.kind == MESSAGE_WAIT ? take_wait : take_exit)(waits, record, &message);
    }
    return true;
}

static void list_kernel_frames(struct probe_waits *waits, const struct thread_report *report)
{
    waits->chain.count = 0;
    ARRAY_PUSH(waits->chain, (uint64_t)PERF_CONTEXT_KERNEL);
    if (waits->layout->exclude_callchain_kernel) {
        ARRAY_PUSH(waits->chain, 0); /* one unknown frame, as in a sample */
        return;
    }
    if (report->clock.flags & WAIT_HAS_FRAMES) {
        const uint64_t *frames = report->innermost;
        for (size_t i = scheduler_code_probe_frames(waits->code, frames, WAITS_SCHEDULER_DEPTH);
             i < WAITS_SCHEDULER_DEPTH && scheduler_code_has(waits->code, frames[i]); i++) {
            ARRAY_PUSH(waits->chain, frames[i]);
        }
    }
    add_frames(waits, report->frames, report->depth);
}

static struct unwound_sample unwind_blocked(struct probe_waits *waits,
                                            const struct thread_report *report, bool may_have_moved)
{
    list_kernel_frames(waits, report);
    struct blocked_thread thread = {
        .pid = report->pid,
        .tid = report->tid,
        .register_abi = report->register_width == 64   ? PERF_SAMPLE_REGS_ABI_64
                        : report->register_width == 32 ? PERF_SAMPLE_REGS_ABI_32
                                                       : PERF_SAMPLE_REGS_ABI_NONE,
        .register_mask = waits->layout->sample_regs_user,
        .registers = report->registers,
        .chain = waits->chain.items,
        .chain_length = waits->chain.count,
        .may_have_moved = may_have_moved,
    };
    return blocked_stack_unwind(waits->times->builder, &thread);
}

/* Returns whether it read a stack, which holds only if the next round finds the same wait. */
static bool survey_thread(struct probe_waits *waits, const struct thread_report *report,
                          bool is_last)
{
    struct thread_time *thread = thread_times_of(waits->times, report->pid, report->tid);
    struct thread_clock clock = report->clock;
    if (!(clock.flags & (WAIT_OFF_CPU | WAIT_UNCOUNTED)) && report->now_ns > clock.since_ns) {
        clock.ran_ns += report->now_ns - clock.since_ns;
    }
    thread->unsampled_ns += (int64_t)take_running(thread, &clock);
    if ((clock.flags & (WAIT_OFF_CPU | WAIT_UNCOUNTED)) != WAIT_OFF_CPU) {
        return false;
    }
    bool is_new =
        !thread->waiting || thread->wait.sample.time_ns != clock.since_ns + waits->clock_offset_ns;
    thread->wait = wait_of(waits, &clock,
                           is_new ? unwind_blocked(waits, report, is_last) : thread->wait.sample);
    thread->waiting = true;
    thread->survey = waits->surveys;
    return is_new;
}

void probe_waits_survey(struct probe_waits *waits)
{
    struct thread_reports reports = {0};
    bool unchecked = true;
    for (int round = 1; unchecked && round <= SURVEY_ROUNDS; round++) {
        unchecked = false;
        waits->surveys++;
        wait_probe_list_threads(waits->probe, &reports);
        for (size_t i = 0; i < reports.list.count; i++) {
            const struct thread_report *report = &reports.list.items[i];
            unchecked |= report->tid > 0 && survey_thread(waits, report, round == SURVEY_ROUNDS);
        }
    }
    free(reports.list.items);
    for (size_t i = 0; i < waits->times->by_slot.count; i++) {
        struct thread_time *thread = &waits->times->by_slot.items[i];
        thread->waiting &= thread->survey == waits->surveys;
    }
}
