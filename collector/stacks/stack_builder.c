#include "collector/stacks/stack_builder.h"

#include "collector/host/clock.h"
#include "collector/stacks/module_sweep.h"
#include "collector/stacks/page_toucher.h"
#include "collector/stacks/precise_leaf.h"
#include "collector/stacks/sample_stack.h"
#include "collector/stacks/stackless.h"
#include "collector/stacks/stitch.h"
#include "collector/stacks/tally_names.h"
#include "model/base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NANOSECONDS_A_MICROSECOND = 1000
};

struct stack_builder {
    struct stack_builder_options options;
    struct process_table processes;
    struct tally tally;
    struct symbolizer *symbolizer;
    struct sample_stack stack; /* of the sample in hand */
    struct page_toucher toucher;
    struct precise_leaves precise_leaves;
    struct copy_use copy_use;
    uint64_t samples;
    uint64_t invalidated_ns; /* when lost records last made us reread the mappings */

    /* These hold samples back, and deliver them to count_sample. */
    struct stackless stackless;
    struct stitcher *stitcher; /* NULL without stitching */
};

/* Every sample is counted here, once its stack is final. Those that were held back come late, so
 * times are not in order. */
static void count_sample(void *context, const struct unwound_sample *sample)
{
    struct stack_builder *builder = context;
    tally_add_sample(&builder->tally, sample);
}

static void forget_thread(void *context, const struct thread *thread)
{
    struct stack_builder *builder = context;
    stackless_decide(&builder->stackless, thread, false);
    page_toucher_forget(&builder->toucher, thread);
    if (builder->stitcher) {
        stitcher_forget(builder->stitcher, thread);
    }
}

struct stack_builder *stack_builder_new(const struct stack_builder_options *options)
{
    struct stack_builder *builder = memory_new(1, sizeof *builder);
    builder->options = *options;
    process_table_construct(&builder->processes, options->modules, options->source == MODULES_LIVE);
    builder->processes.runtimes = options->runtimes;
    builder->processes.forget = forget_thread;
    builder->processes.context = builder;
    builder->symbolizer = symbolizer_new(options->modules);
    symbolizer_use_caches(builder->symbolizer, options->caches);

    struct sample_sink sink = {count_sample, builder};
    builder->stackless.sink = sink;
    builder->tally.wall = event_is_wall(&options->event);
    if (options->stitch) {
        struct stitcher_source live = {live_stack_read, thread_activity_read, clock_read_ns};
        builder->stitcher = stitcher_new(options->unwinder, live, sink);
    }
    return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
    if (!builder) {
        return;
    }
    stitcher_free(builder->stitcher);
    stackless_release(&builder->stackless);
    symbolizer_free(builder->symbolizer);
    process_table_destruct(&builder->processes);
    tally_release(&builder->tally);
    sample_stack_release(&builder->stack);
    page_toucher_release(&builder->toucher);
    precise_leaves_release(&builder->precise_leaves);
    free(builder);
}

/* The stack of one frame, the thread's name, on which its samples stand. */
static struct raw_stack command_root(struct stack_builder *builder, const struct thread *thread,
                                     bool has_user)
{
    char numbered[16];
    const char *name = thread->name;
    if (thread->tid == 0) {
        name = has_user ? "[other namespace]" : "swapper";
    } else if (thread->tid == RELEASED_THREAD) {
        const struct thread *leader = process_table_find(&builder->processes, thread->process->pid);
        name = leader && leader->name[0] ? leader->name : "[exited]";
    } else if (!*name) {
        snprintf(numbered, sizeof numbered, ":%d", thread->tid);
        name = numbered;
    }
    return raw_stacks_push_label(&builder->tally.stacks, RAW_STACK_EMPTY, RAW_COMMAND, name);
}

static void learn_from_copy(struct stack_builder *builder, struct thread *thread,
                            const struct perf_record *record)
{
    const struct sample *sample = &record->sample;
    const struct sample_stack *stack = &builder->stack;
    struct copy_use *use = &builder->copy_use;
    uint64_t walked = stack->walk.registers.values[REGISTER_STACK] - stack->stack_pointer;
    if (stack->end != UNWIND_OUT_OF_COPY) {
        if (walked <= sample->stack_size && walked > use->deepest) {
            use->deepest = walked;
        }
    } else if (sample->stack_size < sample->stack_room) {
        if (builder->options.source == MODULES_LIVE) {
            page_toucher_touch(&builder->toucher, thread, record->time,
                               stack->stack_pointer + sample->stack_size,
                               sample->stack_room - sample->stack_size);
        }
    } else if (sample->stack_size > use->outgrown) {
        use->outgrown = sample->stack_size;
    }
}

/* The stack of the sample in hand under `callers`, with its innermost `user_count` user frames. */
static struct raw_stack push_frames(struct stack_builder *builder, struct raw_stack callers,
                                    size_t user_count)
{
    return sample_stack_push(&builder->stack, &builder->tally.stacks, callers, user_count);
}

/* For a sample whose unwinding stopped early. Hands it to whoever may yet make it whole, and
 * returns true; or else gives it its cut stack. */
static bool hold_or_cut(struct stack_builder *builder, struct thread *thread,
                        struct raw_stack command, bool may_hold, struct unwound_sample *sample)
{
    const struct sample_stack *stack = &builder->stack;
    struct raw_stacks *stacks = &builder->tally.stacks;
    size_t depth = stack->user.frames.count;
    struct raw_stack marker = raw_stacks_push_label(stacks, command, RAW_MARKER, MARKER_INCOMPLETE);
    struct held_sample held = {.whole = *sample, .cut_stack = push_frames(builder, marker, depth)};

    if (stack->stackless && may_hold) {
        held.whole.stack = push_frames(builder, command, 0);
        stackless_hold(&builder->stackless, thread, &held);
        return true;
    }
    const struct call_chain *outer = NULL;
    if (stack->end != UNWIND_OUT_OF_COPY) {
        builder->tally.without_rule++;
    } else if (may_hold && builder->stitcher && depth > 0) {
        outer = stitcher_continue(builder->stitcher, thread, &stack->walk, sample->time_ns);
    }
    if (outer) {
        held.whole.stack = sample_stack_push_stitched(&builder->stack, stacks, command, outer);
        held.whole.flags = stack->lacks_callers ? ROW_INCOMPLETE : ROW_STITCHED;
        stitcher_hold(builder->stitcher, thread, &held);
        return true;
    }
    *sample = held_sample_cut(&held);
    return false;
}

/* Gives the sample in hand its raw stack, and returns false if it is held back. */
static bool route_sample(struct stack_builder *builder, struct thread *thread,
                         const struct perf_record *record, bool may_hold,
                         struct unwound_sample *routed)
{
    const struct sample_stack *stack = &builder->stack;
    struct unwound_sample sample = {.time_ns = record->time,
                                    .weight = record->sample.period,
                                    .pid = record->pid,
                                    .tid = record->tid,
                                    .cpu = record->cpu,
                                    .event = record->event};
    struct raw_stack command = command_root(builder, thread, stack->user.frames.count > 0);
    bool exiting = thread->exited_ns || thread->tid == RELEASED_THREAD;
    if (stack->stackless && (thread->just_executed || exiting)) {
        sample.stack = push_frames(builder, command, 0);
    } else if (stack->end == UNWIND_COMPLETE) {
        sample.stack = push_frames(builder, command, stack->user.frames.count);
        sample.flags |= stack->lacks_callers ? ROW_INCOMPLETE : 0;
    } else if (hold_or_cut(builder, thread, command, may_hold, &sample)) {
        return false;
    }
    *routed = sample;
    return true;
}

static bool unwind_sample(struct stack_builder *builder, const struct perf_record *record,
                          bool may_hold, struct unwound_sample *sample)
{
    struct thread *thread = process_table_thread(&builder->processes, record->pid, record->tid);
    if (builder->tally.start_ns == 0) {
        builder->tally.start_ns = record->time;
    }
    builder->samples++;
    process_table_complete(&builder->processes, thread);

    struct sample_stack *stack = &builder->stack;
    process_runtimes_begin(thread->process->runtimes, record->tid, record->cpu, record->time);
    sample_stack_unwind(stack, builder->options.unwinder, thread, &record->sample);
    precise_leaf_restore(&builder->precise_leaves, &thread->process->space, &record->sample, stack);
    if (!stack->stackless) {
        thread->just_executed = false;
        stackless_decide(&builder->stackless, thread, false);
    }
    builder->copy_use.needs_returns |= stack->user.needs_returns;
    if (stack->stack_pointer != 0 && (may_hold || record->cpu != NO_CPU)) {
        learn_from_copy(builder, thread, record);
        if (builder->stitcher) {
            stitcher_observe(builder->stitcher, thread, stack->stack_pointer);
        }
    }
    bool is_final = route_sample(builder, thread, record, may_hold, sample);
    process_runtimes_end(thread->process->runtimes);
    return is_final;
}

static void add_sample(struct stack_builder *builder, const struct perf_record *record)
{
    struct unwound_sample sample;
    if (unwind_sample(builder, record, true, &sample)) {
        count_sample(builder, &sample);
    }
}

const struct sample_stack *stack_builder_unwind(struct stack_builder *builder,
                                                const struct perf_record *record,
                                                struct unwound_sample *sample)
{
    unwind_sample(builder, record, false, sample);
    sample->event = 0;
    return &builder->stack;
}

static void follow_process(struct stack_builder *builder, const struct perf_record *record)
{
    struct thread *thread = process_table_find(&builder->processes, record->tid);
    if (thread) {
        bool leaves_program =
            record->kind == RECORD_EXIT || (record->kind == RECORD_NAME && record->name.exec);
        stackless_decide(&builder->stackless, thread, leaves_program);
    }
    process_table_follow(&builder->processes, record);
}

static void count_loss(struct stack_builder *builder, const struct perf_record *record)
{
    builder->tally.lost += record->lost;
    if (record->time > builder->invalidated_ns + SECOND_NS) {
        builder->invalidated_ns = record->time;
        process_table_invalidate_mappings(&builder->processes);
    }
}

void stack_builder_add(struct stack_builder *builder, const struct perf_record *record)
{
    switch (record->kind) {
    case RECORD_SAMPLE:
        add_sample(builder, record);
        break;
    case RECORD_MAP:
    case RECORD_NAME:
    case RECORD_FORK:
    case RECORD_EXIT:
        follow_process(builder, record);
        break;
    case RECORD_LOST:
        count_loss(builder, record);
        break;
    case RECORD_THROTTLE:
        builder->tally.throttled++;
        break;
    case RECORD_KERNEL_SYMBOL:
        kallsyms_add(builder->options.kallsyms, record->kernel_symbol.address,
                     record->kernel_symbol.length, record->kernel_symbol.name);
        break;
    case RECORD_SWITCH:
    case RECORD_OTHER:
        break;
    }
}

void stack_builder_cut(struct stack_builder *builder, uint64_t end_ns, struct tally *tally)
{
    struct tally next = {.start_ns = end_ns, .wall = builder->tally.wall};
    if (builder->stitcher) {
        stitcher_flush(builder->stitcher);
    }
    stackless_flush(&builder->stackless);
    builder->tally.without_user_stack = builder->stackless.cut;
    builder->stackless.cut = 0;
    if (builder->options.runtimes) {
        runtime_notes_move(&builder->options.runtimes->notes, &builder->tally.runtime_notes);
    }
    *tally = builder->tally;
    builder->tally = next;
}

static void explain_cuts(const struct tally *tally, struct profile *profile)
{
    uint64_t cut = profile_flagged(profile, ROW_INCOMPLETE).samples;
    uint64_t without_rule = tally->without_rule < cut ? tally->without_rule : cut;
    if (without_rule > profile_total(profile).samples / 100) {
        profile_note(profile,
                     "%s stacks end where no unwind rule or frame pointer leads on. They are under "
                     "%s, and their outer callers' shares are too low.",
                     grouped(without_rule).digits, MARKER_INCOMPLETE);
    }
    cut -= without_rule;
    uint64_t without_stack = tally->without_user_stack < cut ? tally->without_user_stack : cut;
    if (without_stack > profile_total(profile).samples / 100) {
        profile_note(profile,
                     "%s samples in the kernel came without their user stack. They are under %s, "
                     "and their user callers' shares are too low.",
                     grouped(without_stack).digits, MARKER_INCOMPLETE);
    }
    if (cut - without_stack > profile_total(profile).samples / 100) {
        profile_note(
            profile,
            "%s stacks reach beyond what a sample could copy. They are under %s, and their "
            "outer callers' shares are too low.",
            grouped(cut - without_stack).digits, MARKER_INCOMPLETE);
    }
}

struct profile *stack_builder_name(const struct stack_builder *builder, const struct tally *tally)
{
    const struct stack_builder_options *options = &builder->options;
    section_cache_expire(options->caches.sections, clock_now_ns());
    struct profile *profile =
        tally_name(tally, builder->symbolizer, options->kallsyms,
                   options->runtimes ? &options->runtimes->frames : NULL,
                   event_is_wait(&options->event) ? NANOSECONDS_A_MICROSECOND : 1);
    profile->quality.knows_lost = true;
    profile->quality.known_flags = ROW_INCOMPLETE | ROW_STITCHED | ROW_UNKNOWN;
    explain_cuts(tally, profile);
    runtime_notes_write(&tally->runtime_notes, profile);
    symbolizer_note_missing(builder->symbolizer, profile);
    return profile;
}

struct profile *stack_builder_take(struct stack_builder *builder, uint64_t end_ns)
{
    struct tally tally;
    stack_builder_cut(builder, end_ns, &tally);
    struct profile *profile = stack_builder_name(builder, &tally);
    tally_release(&tally);
    return profile;
}

void stack_builder_let_go(struct stack_builder *builder, uint64_t now_ns)
{
    const struct stack_builder_options *options = &builder->options;
    bool *used = module_sweep_mark(&builder->processes, now_ns);
    /* Waits that are still open have brought their stacks along. */
    const struct raw_stacks *stacks = &builder->tally.stacks;
    for (uint32_t stack = 1; stack <= raw_stacks_count(stacks); stack++) {
        uint32_t id = raw_stacks_leaf(stacks, (struct raw_stack){stack}).kind & ~RAW_INTERPRETER;
        if (id < module_set_count(options->modules)) {
            module_sweep_keep(module_set_get(options->modules, id), used);
        }
    }
    unwinder_keep_only(options->unwinder, used);
    if (options->runtimes) {
        runtimes_keep_only(options->runtimes, used);
    }
    precise_leaves_release(&builder->precise_leaves);
    builder->precise_leaves = (struct precise_leaves){0};
    symbolizer_free(builder->symbolizer);
    builder->symbolizer = symbolizer_new(options->modules);
    symbolizer_use_caches(builder->symbolizer, options->caches);
    module_set_keep_only(options->modules, used);
    free(used);
}

void stack_builder_start_at(struct stack_builder *builder, uint64_t start_ns)
{
    builder->tally.start_ns = start_ns;
}

const struct process_table *stack_builder_processes(const struct stack_builder *builder)
{
    return &builder->processes;
}

void stack_builder_add_thread(struct stack_builder *builder, pid_t tid,
                              const struct thread_status *status, bool read_mappings)
{
    struct thread *thread = process_table_thread(&builder->processes, status->pid, tid);
    thread_set_name(thread, status->name);
    if (read_mappings) {
        process_table_complete(&builder->processes, thread);
    }
}

struct tally *stack_builder_tally(struct stack_builder *builder)
{
    return &builder->tally;
}

const struct thread *stack_builder_thread(struct stack_builder *builder, pid_t pid, pid_t tid)
{
    return process_table_thread(&builder->processes, pid, tid);
}

struct raw_stack stack_builder_root(struct stack_builder *builder, pid_t pid, pid_t tid)
{
    return command_root(builder, stack_builder_thread(builder, pid, tid), false);
}

void stack_builder_reread_process(struct stack_builder *builder, pid_t pid)
{
    struct thread *leader = process_table_thread(&builder->processes, pid, pid);
    leader->process->mapped = false;
    thread_set_name(leader, "");
}

uint64_t stack_builder_begin_batch(struct stack_builder *builder, uint64_t now_ns)
{
    process_table_sweep(&builder->processes, now_ns);
    struct runtimes *runtimes = builder->options.runtimes;
    uint64_t for_runtimes = runtimes ? runtimes_begin_batch(runtimes) : UINT64_MAX;
    uint64_t pause_ns = builder->stitcher ? stitcher_read(builder->stitcher, now_ns) : UINT64_MAX;
    return pause_ns < for_runtimes ? pause_ns : for_runtimes;
}

uint64_t stack_builder_samples(const struct stack_builder *builder)
{
    return builder->samples;
}

struct copy_use stack_builder_copy_use(const struct stack_builder *builder)
{
    return builder->copy_use;
}
