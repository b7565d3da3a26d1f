#include "collector/stacks/stack_builder.h"

#include "collector/host/clock.h"
#include "collector/stacks/live_stack.h"
#include "collector/stacks/off_cpu.h"
#include "collector/stacks/sample_stack.h"
#include "collector/stacks/stitch.h"
#include "model/base/text.h"

#include <stdio.h>
#include <stdlib.h>

struct stack_builder {
    struct stack_builder_options options;
    struct process_table processes;
    struct tally tally;
    struct symbolizer *symbolizer;
    struct stitcher *stitcher; /* NULL without stitching */
    struct sample_stack stack;
    struct live_stack touched;
    struct copy_use copy_use;
    uint64_t samples;
    uint64_t distrusted_ns;
};

struct stack_builder *stack_builder_new(const struct stack_builder_options *options)
{
    struct stack_builder *builder = memory_new(1, sizeof *builder);
    builder->options = *options;
    process_table_construct(&builder->processes, options->modules, options->source == MODULES_LIVE);
    tally_construct(&builder->tally);
    builder->symbolizer = symbolizer_new(options->modules);
    if (options->stitch && !options->off_cpu) {
        builder->stitcher = stitcher_new(options->unwinder, &builder->tally);
    }
    return builder;
}

void stack_builder_free(struct stack_builder *builder)
{
    if (!builder) {
        return;
    }
    stitcher_free(builder->stitcher);
    symbolizer_free(builder->symbolizer);
    process_table_destruct(&builder->processes);
    tally_destruct(&builder->tally);
    sample_stack_release(&builder->stack);
    live_stack_release(&builder->touched);
    free(builder);
}

static uint32_t command_step(struct stack_builder *builder, const struct thread *thread,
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
    return tally_named_step(&builder->tally, STACK_EMPTY, STEP_COMMAND, name);
}

/* The kernel copies the stack with page faults off, so it stops at a page that was never used. */
static void touch_missing_pages(struct stack_builder *builder, struct thread *thread,
                                const struct perf_record *record)
{
    const struct sample *sample = &record->sample;
    if (builder->options.source == MODULES_LIVE && record->time > thread->touch_again_ns) {
        live_stack_read(&builder->touched, thread->tid,
                        builder->stack.stack_pointer + sample->stack_size,
                        sample->stack_room - sample->stack_size);
        uint64_t pause_ns = builder->touched.bytes.count > 0 ? 0 : 100 * MILLISECOND_NS;
        thread->touch_again_ns = clock_now_ns() + pause_ns;
    }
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
        touch_missing_pages(builder, thread, record);
    } else if (sample->stack_size > use->outgrown) {
        use->outgrown = sample->stack_size;
    }
}

/* A thread that is on its way through exec or exit has no user stack, and is whole without one. */
static void decide_stackless(struct stack_builder *builder, struct thread *thread, bool whole)
{
    for (size_t i = 0; i < thread->stackless.count; i++) {
        tally_decide(&builder->tally, &thread->stackless.items[i], whole);
    }
    thread->stackless.count = 0;
}

/* Returns false if the sample was given to someone else to decide and count. */
static bool place_cut_sample(struct stack_builder *builder, struct thread *thread, uint32_t command,
                             struct row *row, struct value value, uint64_t time)
{
    const struct sample_stack *stack = &builder->stack;
    struct tally *tally = &builder->tally;
    size_t depth = stack->user.frames.count;
    uint32_t marker = tally_named_step(tally, command, STEP_MARKER, MARKER_INCOMPLETE);
    struct undecided sample = {*row, value, sample_stack_steps(stack, tally, marker, depth), time};

    if (stack->stackless && !builder->options.off_cpu) {
        sample.row.stack = sample_stack_steps(stack, tally, command, 0);
        ARRAY_PUSH(thread->stackless, sample);
        return false;
    }
    const struct call_chain *outer = NULL;
    if (stack->end != UNWIND_OUT_OF_COPY) {
        tally->without_rule++;
    } else if (builder->stitcher && depth > 0) {
        outer = stitcher_continue(builder->stitcher, thread, &stack->walk, time);
    }
    if (outer) {
        uint32_t seam = tally_user_steps(tally, command, outer->frames.items, outer->frames.count);
        sample.row.stack = sample_stack_steps(stack, tally, seam, depth - 1);
        sample.row.flags = ROW_STITCHED;
        stitcher_hold(builder->stitcher, thread, sample);
        return false;
    }
    row->stack = sample.cut_stack;
    row->flags = ROW_INCOMPLETE;
    return true;
}

static void count_sample(struct stack_builder *builder, struct thread *thread,
                         const struct perf_record *record)
{
    struct sample_stack *stack = &builder->stack;
    struct row row = {.pid = record->pid, .tid = record->tid, .cpu = record->cpu};
    struct value value = {.samples = 1, .weight = record->sample.period};
    uint32_t command = command_step(builder, thread, stack->user.frames.count > 0);
    bool exiting = thread->exited_ns || thread->tid == RELEASED_THREAD;
    if (stack->stackless && (thread->just_executed || exiting)) {
        row.stack = sample_stack_steps(stack, &builder->tally, command, 0);
    } else if (stack->end == UNWIND_COMPLETE) {
        row.stack = sample_stack_steps(stack, &builder->tally, command, stack->user.frames.count);
    } else if (!place_cut_sample(builder, thread, command, &row, value, record->time)) {
        return;
    }
    if (builder->options.off_cpu) {
        wait_begin(&thread->wait, row, record->time);
    } else {
        tally_count(&builder->tally, row, value, record->time);
    }
}

static void add_sample(struct stack_builder *builder, const struct perf_record *record)
{
    struct thread *thread = process_table_thread(&builder->processes, record->pid, record->tid);
    bool never_wakes = builder->options.off_cpu && (record->tid <= 0 || thread->exited_ns);
    if ((builder->options.only_targets && !thread->process->target) || never_wakes) {
        return;
    }
    if (builder->tally.start_ns == 0) {
        builder->tally.start_ns = record->time;
    }
    builder->samples++;
    process_table_complete(&builder->processes, thread);

    struct sample_stack *stack = &builder->stack;
    sample_stack_unwind(stack, builder->options.unwinder, thread, &record->sample);
    if (!stack->stackless) {
        thread->just_executed = false;
        decide_stackless(builder, thread, false);
    }
    if (stack->stack_pointer != 0) {
        learn_from_copy(builder, thread, record);
        if (builder->stitcher) {
            stitcher_observe(builder->stitcher, thread, stack->stack_pointer);
        }
    }
    count_sample(builder, thread, record);
}

static void follow_switch(struct stack_builder *builder, const struct perf_record *record)
{
    struct thread *thread = process_table_find(&builder->processes, record->tid);
    if (thread && !record->switched.out) {
        wait_end(&thread->wait, &builder->tally, record->time);
    } else if (thread && record->switched.preempted) {
        wait_mark_preempted(&thread->wait, &builder->tally);
    }
}

static void follow_process(struct stack_builder *builder, const struct perf_record *record)
{
    struct thread *thread = process_table_find(&builder->processes, record->tid);
    if (thread) {
        bool leaves_program =
            record->kind == RECORD_EXIT || (record->kind == RECORD_NAME && record->name.exec);
        decide_stackless(builder, thread, leaves_program);
        thread->wait.open &= !leaves_program;
    }
    process_table_follow(&builder->processes, record);
}

static void count_loss(struct stack_builder *builder, const struct perf_record *record)
{
    builder->tally.lost += record->lost;
    if (record->time > builder->distrusted_ns + SECOND_NS) {
        builder->distrusted_ns = record->time;
        process_table_distrust(&builder->processes);
    }
}

void stack_builder_add(struct stack_builder *builder, const struct perf_record *record)
{
    switch (record->kind) {
    case RECORD_SAMPLE:
        add_sample(builder, record);
        break;
    case RECORD_SWITCH:
        follow_switch(builder, record);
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
    case RECORD_OTHER:
        break;
    }
}

void stack_builder_cut(struct stack_builder *builder, uint64_t end_ns, struct tally *tally)
{
    struct tally next;
    tally_construct(&next);
    next.start_ns = end_ns;
    if (builder->stitcher) {
        stitcher_flush(builder->stitcher);
    }
    for (size_t i = 0; i < builder->processes.threads.count; i++) {
        struct thread *thread = builder->processes.threads.items[i];
        decide_stackless(builder, thread, false);
        wait_carry_over(&thread->wait, &builder->tally, &next);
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
    if (cut - without_rule > profile_total(profile).samples / 100) {
        profile_note(
            profile,
            "%s stacks reach beyond what a sample could copy. They are under %s, and their "
            "outer callers' shares are too low.",
            grouped(cut - without_rule).digits, MARKER_INCOMPLETE);
    }
}

struct profile *stack_builder_name(const struct stack_builder *builder, const struct tally *tally)
{
    const struct stack_builder_options *options = &builder->options;
    struct profile *profile =
        tally_name(tally, builder->symbolizer, options->kallsyms, options->off_cpu ? 1000 : 1);
    profile->quality.knows_lost = true;
    profile->quality.known_flags = ROW_INCOMPLETE | ROW_STITCHED | ROW_UNKNOWN;
    explain_cuts(tally, profile);
    symbolizer_note_missing(builder->symbolizer, profile);
    return profile;
}

struct profile *stack_builder_take(struct stack_builder *builder, uint64_t end_ns)
{
    struct tally tally;
    stack_builder_cut(builder, end_ns, &tally);
    struct profile *profile = stack_builder_name(builder, &tally);
    tally_destruct(&tally);
    return profile;
}

void stack_builder_start_at(struct stack_builder *builder, uint64_t start_ns)
{
    builder->tally.start_ns = start_ns;
}

struct process_table *stack_builder_processes(struct stack_builder *builder)
{
    return &builder->processes;
}

void stack_builder_already_waiting(struct stack_builder *builder, struct thread *thread)
{
    struct tally *tally = &builder->tally;
    struct row row = {.pid = thread->process->pid, .tid = thread->tid, .cpu = NO_CPU};
    row.stack = tally_named_step(tally, command_step(builder, thread, false), STEP_MARKER,
                                 MARKER_ALREADY_BLOCKED);
    wait_begin(&thread->wait, row, tally->start_ns);
}

uint64_t stack_builder_begin_batch(struct stack_builder *builder, uint64_t now_ns)
{
    process_table_sweep(&builder->processes, now_ns);
    return builder->stitcher ? stitcher_read(builder->stitcher, now_ns) : UINT64_MAX;
}

uint64_t stack_builder_samples(const struct stack_builder *builder)
{
    return builder->samples;
}

struct copy_use stack_builder_copy_use(const struct stack_builder *builder)
{
    return builder->copy_use;
}
