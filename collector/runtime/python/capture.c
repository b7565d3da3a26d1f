#include "collector/runtime/python/capture.h"

#include "collector/elf/module_set.h"
#include "collector/host/clock.h"
#include "collector/runtime/python/kernel_reader.h"
#include "collector/runtime/python/layout.h"
#include "collector/runtime/python/process_facts.h"
#include "collector/runtime/python/stack_queue.h"
#include "collector/runtime/python/woken_readers.h"

#include <stdlib.h>

enum {
    /* Each sample then costs the target two context switches and the reads. */
    WOKEN_FREQUENCY = 499
};

/* By this time after a sample, its reader has nearly always finished. */
enum {
    BPF_WITHIN_NS = 400 * 1000,
    WOKEN_WITHIN_NS = 5 * 1000 * 1000, /* on a busy CPU, another task may run first */
};

struct tail_call {
    int program_array;
    enum bpf_prog_type type;
};

struct python_capture {
    struct kernel_reader *kernel; /* at most one of these two */
    struct woken_readers *woken;
    bool chosen, equipped;
    bool traces; /* samples may come from tracepoints or probes */
    ARRAY(struct tail_call) tail_calls;
    struct error without_bpf;
    char *refusal; /* if there can be no reader */
    uint64_t clock_offset_ns;
    uint64_t collected_ns;

    struct python_codes codes;
    struct stack_queue stacks;
    struct user_walk *of_sleepers;
};

struct python_capture *python_capture_new(void)
{
    struct python_capture *capture = memory_new(1, sizeof *capture);
    capture->clock_offset_ns = (uint64_t)procfs_monotonic_offset_ns();
    return capture;
}

void python_capture_free(struct python_capture *capture)
{
    if (!capture) {
        return;
    }
    kernel_reader_free(capture->kernel);
    woken_readers_free(capture->woken);
    python_codes_release(&capture->codes);
    stack_queue_release(&capture->stacks);
    free(capture->of_sleepers);
    free(capture->tail_calls.items);
    free(capture->refusal);
    free(capture);
}

static bool take_record(void *context, const void *record, size_t size)
{
    struct python_capture *capture = context;
    if (*(const uint32_t *)record == PYTHON_RECORD_CODE) {
        python_codes_add(&capture->codes, record, size);
    } else {
        stack_queue_add(&capture->stacks, record, size);
    }
    return true;
}

static void choose_reader(struct python_capture *capture)
{
    if (!capture->chosen) {
        capture->chosen = true;
        capture->kernel =
            kernel_reader_new(capture->traces, take_record, capture, &capture->without_bpf);
        capture->woken = capture->kernel ? NULL : woken_readers_new();
    }
}

struct early_search {
    struct python_capture *capture;
    struct module_set *modules;
};

static void watch_if_python(void *context, const struct mapped_file *file)
{
    const struct early_search *search = context;
    struct module *module =
        python_is_own_file(file->path) ? module_set_open(search->modules, file) : NULL;
    struct python_build build;
    struct error ignored;
    if (module && python_build_read(&build, module, &ignored)) {
        build.process.runtime += module_bias(module, file->start, file->offset);
        python_capture_watch(search->capture, file->pid, file->pid, &build.process);
    }
}

/* The recording finds them again, but only after its events have started. */
static void watch_running(struct python_capture *capture, const struct id_list *asked,
                          bool children)
{
    struct early_search search = {capture, module_set_new(MODULES_LIVE)};
    struct id_list pids = {0};
    for (size_t i = 0; i < asked->ids.count; i++) {
        ARRAY_PUSH(pids.ids, asked->ids.items[i]);
    }
    if (children) {
        procfs_add_descendants(&pids);
    }
    for (size_t i = 0; i < pids.ids.count; i++) {
        procfs_mappings(pids.ids.items[i], pids.ids.items[i], watch_if_python, &search);
    }
    id_list_release(&pids);
    module_set_free(search.modules);
}

void python_capture_prepare(struct python_capture *capture, const struct target *target,
                            struct record_options *options, struct warnings *warnings)
{
    capture->traces = options->event_count > 0 || options->off_cpu || options->wall;
    if (options->native) {
        return;
    }
    if (target->kind != TARGET_COMMAND) {
        watch_running(capture, &target->pids, options->children);
    } else if (python_seems_run_by(options->command)) {
        choose_reader(capture);
    }
    if (capture->woken && !options->frequency && !options->period && !options->event_count &&
        !options->off_cpu && !options->wall &&
        procfs_kernel_setting("perf_event_max_sample_rate", INT32_MAX) >= WOKEN_FREQUENCY) {
        options->frequency = WOKEN_FREQUENCY;
        struct error warning;
        error_set(&warning, "sampling at %d Hz, since Python's frames cost more without BPF: %s",
                  WOKEN_FREQUENCY, capture->without_bpf.cause);
        error_remedy(&warning, "%s Or choose a rate with -F.", capture->without_bpf.remedy);
        ARRAY_PUSH(warnings->list, warning);
    }
}

void python_capture_follow(struct python_capture *capture, int program_array,
                           enum bpf_prog_type type)
{
    ARRAY_PUSH(capture->tail_calls, (struct tail_call){program_array, type});
}

/* A woken reader switches tasks, so it would add to the events that count such things. And among
 * the waits of whole CPUs, each of its own would wake it again. */
static const struct event *find_event_that_needs_bpf(const struct target *target,
                                                     const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &events->items[i].type;
        if (event_is_wait(event) ? !target->by_thread : event_is_counted(&events->items[i])) {
            return event;
        }
    }
    return NULL;
}

static void give_programs(const struct python_capture *capture, struct event_set *events)
{
    const struct kernel_reader *kernel = capture->kernel;
    for (size_t i = 0; i < capture->tail_calls.count; i++) {
        const struct tail_call *call = &capture->tail_calls.items[i];
        kernel_reader_follow(kernel, call->program_array, call->type);
    }
    for (size_t i = 0; i < events->sampled->count; i++) {
        const struct sampled_event *event = &events->sampled->items[i];
        enum bpf_prog_type type = event->attr.type == PERF_TYPE_TRACEPOINT
                                      ? BPF_PROG_TYPE_TRACEPOINT
                                      : BPF_PROG_TYPE_PERF_EVENT;
        events->programs[i] =
            kernel_reader_program(kernel, event->uprobe ? BPF_PROG_TYPE_KPROBE : type);
    }
    event_set_give_programs(events);
}

bool python_capture_equip(struct python_capture *capture, const struct target *target,
                          struct event_set *events, struct cpu_rings *cpu_rings)
{
    if (!capture->chosen || capture->equipped) {
        return false;
    }
    capture->equipped = true;
    if (capture->kernel) {
        give_programs(capture, events);
        return target->by_thread; /* events that were inherited have no program */
    }
    const struct event *event = find_event_that_needs_bpf(target, events->sampled);
    if (event) {
        capture->refusal =
            string_format("of the samples came without Python's frames, because %s needs BPF for "
                          "those, and %s. %s",
                          event->name, capture->without_bpf.cause, capture->without_bpf.remedy);
        return false;
    }
    woken_readers_start(capture->woken, cpu_rings);
    events->wakes_at_each_sample = true;
    return true;
}

static void collect(struct python_capture *capture)
{
    capture->collected_ns = clock_now_ns();
    if (capture->kernel) {
        kernel_reader_collect(capture->kernel);
    } else if (capture->woken) {
        woken_readers_collect(capture->woken, take_record, capture);
    }
}

void python_capture_begin_batch(struct python_capture *capture, uint64_t drained_ns)
{
    stack_queue_forget(&capture->stacks, drained_ns - capture->clock_offset_ns);
    collect(capture);
}

void python_capture_watch(struct python_capture *capture, pid_t pid, pid_t tid,
                          const struct python_process *process)
{
    struct python_key key;
    if (!python_key_read(&key, pid, tid)) {
        return;
    }
    choose_reader(capture);
    if (capture->kernel) {
        kernel_reader_watch(capture->kernel, key, process);
    } else {
        woken_readers_watch(capture->woken, key, process);
    }
}

static const struct python_stack *read_sleeper(struct python_capture *capture,
                                               const struct runtime_target *target,
                                               const struct python_process *process, pid_t tid)
{
    if (!capture->of_sleepers) {
        capture->of_sleepers = memory_new(1, sizeof *capture->of_sleepers);
    }
    struct user_walk *user = capture->of_sleepers;
    user->memory = target->memory;
    user->sink = take_record;
    user->context = capture;
    user->walk.process = *process;
    user->walk.salt = hash_pair(process->runtime, (uint64_t)target->pid);
    user->walk.tid = python_own_tid(target->pid, tid);
    user->walk.epoch =
        (uint32_t)((clock_now_ns() - capture->clock_offset_ns) >> PYTHON_EPOCH_SHIFT);
    user->walk.hint = (struct python_hint){0};
    user_walk_run(user);
    return user->walk.tid ? &user->walk.stack : NULL;
}

const struct python_stack *python_capture_find(struct python_capture *capture,
                                               const struct runtime_target *target,
                                               const struct python_process *process,
                                               const struct runtime_sample *sample)
{
    if (sample->cpu < 0) {
        return read_sleeper(capture, target, process, sample->tid);
    }
    uint32_t cpu = (uint32_t)sample->cpu;
    uint64_t time_ns = sample->time_ns - capture->clock_offset_ns;
    uint64_t stack_pointer = sample->frames[0].stack_pointer;
    uint64_t latest_ns = sample->time_ns + (capture->woken ? WOKEN_WITHIN_NS : BPF_WITHIN_NS);
    /* The reader of a sample that has only just come may still be at work. */
    for (;;) {
        bool done =
            capture->collected_ns >= latest_ns ||
            (capture->woken && woken_readers_are_done(capture->woken, sample->cpu, time_ns));
        if (capture->collected_ns < latest_ns) {
            collect(capture);
        }
        const struct python_stack *stack =
            stack_queue_find(&capture->stacks, cpu, time_ns, stack_pointer);
        if (stack || done) {
            return stack;
        }
        nanosleep(&(struct timespec){.tv_nsec = BPF_WITHIN_NS / 2}, NULL);
    }
}

struct python_codes *python_capture_codes(struct python_capture *capture)
{
    return &capture->codes;
}

const char *python_capture_excuse(const struct python_capture *capture)
{
    return capture->refusal
               ? capture->refusal
               : "of the samples kept only the native stack, because Python's frames came late or "
                 "were changing. The shares of Python's functions are too low by that much.";
}
