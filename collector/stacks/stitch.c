#include "collector/stacks/stitch.h"

#include "collector/host/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    WATCH_LIMIT = 64,
    FIRST_READ_SIZE = 16 * 1024,
    READ_SIZE_LIMIT = 16 * 1024 * 1024,
    HELD_LIMIT = 2048,
    FEWEST_COMPARISONS = 8,
};

/* When two reads differ, the samples between them are cut. The pause between reads settles where
 * about one comparison in a hundred finds a change. */
static const double SHORTEST_PAUSE_NS = 1e6;
static const double LONGEST_PAUSE_NS = 16e6;
static const double PAUSE_GROWTH = 1.007;

static const double MOST_CHANGES = 0.15;
/* A blip is a read that differs from the next, and that the one before does not confirm. The share
 * of reads that are blips estimates the share of time spent in visits too short to be seen, whose
 * samples would get the wrong caller. */
static const double MOST_BLIPS = 0.006;

/* One read of the outer frames. */
struct snapshot {
    uint64_t time; /* 0 before the first read */
    uint64_t finished;
    struct live_stack stack;
    struct thread_activity activity;
    /* The last walk through it. Consecutive samples mostly share their seam. */
    bool walked;
    struct walk seam;
    enum unwind_end end;
    struct call_chain outer;
};

/* What a thread's reads have shown. Older evidence is halved from time to time. */
struct evidence {
    double comparisons; /* of two reads with a cut sample between them */
    double changes;
    double blips;
    double interruptions; /* would have been comparisons, but the thread slept */

    /* Between the reads that were compared. */
    double awake_ns;
    double cpu_ns;
    /* Between all reads, while the thread stayed awake. */
    double samples;
    double cut_samples;
};

/* What happened between two reads. */
enum interval {
    INTERVAL_QUIET,
    INTERVAL_CHANGED,
    INTERVAL_ASLEEP,
};

/* A thread whose outer frames are being read. */
struct watch {
    const struct thread *thread;
    uint64_t low; /* the part of the stack that is read */
    size_t size;
    uint64_t last_cut_ns;
    struct walk last_seam;
    bool under_start; /* the frame at the last seam is the thread's first function */
    double pause_ns;
    struct snapshot before;
    struct snapshot after;

    /* Between these two reads. */
    bool closed; /* it has been added to the evidence */
    bool compared;
    bool changed;
    uint32_t samples;
    uint32_t cut_samples;
    uint64_t lowest_seam;
    uint64_t highest_sample;
    size_t first_fresh; /* in `held` */

    enum interval previous;
    bool agreed; /* `before` and the read before it */
    struct evidence evidence;
    ARRAY(struct held_sample) held;
};

struct stitcher {
    struct unwinder *unwinder;
    struct stitcher_source source;
    struct sample_sink sink;
    struct watch watches[WATCH_LIMIT];
    size_t count;
    uint64_t reads;
};

struct stitcher *stitcher_new(struct unwinder *unwinder, struct stitcher_source source,
                              struct sample_sink sink)
{
    struct stitcher *stitcher = memory_new(1, sizeof *stitcher);
    stitcher->unwinder = unwinder;
    stitcher->source = source;
    stitcher->sink = sink;
    return stitcher;
}

static void release_watch(struct watch *watch)
{
    live_stack_release(&watch->before.stack);
    live_stack_release(&watch->after.stack);
    free(watch->before.outer.frames.items);
    free(watch->after.outer.frames.items);
    free(watch->held.items);
}

void stitcher_free(struct stitcher *stitcher)
{
    for (size_t i = 0; stitcher && i < stitcher->count; i++) {
        release_watch(&stitcher->watches[i]);
    }
    free(stitcher);
}

static struct watch *find_watch(struct stitcher *stitcher, pid_t tid)
{
    for (size_t i = 0; i < stitcher->count; i++) {
        if (stitcher->watches[i].thread->tid == tid) {
            return &stitcher->watches[i];
        }
    }
    return NULL;
}

static uint64_t stack_pointer_of(const struct walk *walk)
{
    return walk->registers.values[REGISTER_STACK];
}

static bool same_seam(const struct walk *one, const struct walk *other)
{
    const int deciding[] = {REGISTER_STACK, REGISTER_INSTRUCTION, REGISTER_FRAME};
    for (size_t i = 0; i < COUNT_OF(deciding); i++) {
        if (one->registers.values[deciding[i]] != other->registers.values[deciding[i]]) {
            return false;
        }
    }
    return one->at_call == other->at_call;
}

static void walk_through(struct stitcher *stitcher, struct snapshot *snapshot,
                         const struct thread *thread, const struct walk *seam)
{
    if (snapshot->walked && same_seam(&snapshot->seam, seam)) {
        return;
    }
    struct walk walk = *seam;
    struct stack_copy copy = live_stack_from(&snapshot->stack, stack_pointer_of(seam));
    copy.guide = process_runtimes_guide(thread->process->runtimes);
    snapshot->walked = true;
    snapshot->seam = *seam;
    snapshot->outer.frames.count = 0;
    snapshot->end =
        unwinder_walk(stitcher->unwinder, &thread->process->space, &copy, &walk, &snapshot->outer);
}

static bool covers(const struct snapshot *snapshot, const struct walk *seam)
{
    return live_stack_from(&snapshot->stack, stack_pointer_of(seam)).size > 0;
}

static bool same_frames(const struct call_chain *one, const struct call_chain *other)
{
    return one->frames.count == other->frames.count &&
           memcmp(one->frames.items, other->frames.items,
                  one->frames.count * sizeof *one->frames.items) == 0;
}

static void decide_from(struct stitcher *stitcher, struct watch *watch, size_t first, bool whole)
{
    for (size_t i = first; i < watch->held.count; i++) {
        held_sample_deliver(&watch->held.items[i], whole, &stitcher->sink);
    }
    watch->held.count = first;
    watch->first_fresh = first;
}

/* How many of the comparisons can be expected to have found the thread running below the seam. */
static double informed_comparisons(const struct evidence *evidence)
{
    if (evidence->awake_ns == 0 || evidence->samples == 0) {
        return 0;
    }
    double running =
        evidence->cpu_ns < evidence->awake_ns ? evidence->cpu_ns / evidence->awake_ns : 1;
    return evidence->comparisons * running * (evidence->cut_samples / evidence->samples);
}

static void decide_held(struct stitcher *stitcher, struct watch *watch)
{
    struct evidence *evidence = &watch->evidence;
    double informed = informed_comparisons(evidence);
    bool steady = informed >= FEWEST_COMPARISONS &&
                  evidence->changes <= MOST_CHANGES * evidence->comparisons &&
                  evidence->blips <= MOST_BLIPS * informed;
    decide_from(stitcher, watch, 0, steady);
    if (informed >= 4 * FEWEST_COMPARISONS) {
        *evidence = (struct evidence){.comparisons = evidence->comparisons / 2,
                                      .changes = evidence->changes / 2,
                                      .blips = evidence->blips / 2,
                                      .interruptions = evidence->interruptions / 2,
                                      .awake_ns = evidence->awake_ns / 2,
                                      .cpu_ns = evidence->cpu_ns / 2,
                                      .samples = evidence->samples / 2,
                                      .cut_samples = evidence->cut_samples / 2};
    }
}

static bool stayed_awake(const struct watch *watch)
{
    return watch->before.activity.runnable && watch->after.activity.runnable &&
           watch->before.activity.sleeps == watch->after.activity.sleeps;
}

/* For two reads with no cut sample between them: whether they differ beyond the last seam. */
static bool differ_at_last_seam(struct stitcher *stitcher, struct watch *watch)
{
    if (!covers(&watch->before, &watch->last_seam) || !covers(&watch->after, &watch->last_seam)) {
        return false;
    }
    walk_through(stitcher, &watch->before, watch->thread, &watch->last_seam);
    walk_through(stitcher, &watch->after, watch->thread, &watch->last_seam);
    return !same_frames(&watch->before.outer, &watch->after.outer);
}

/* Adds what the last two reads, and the samples between them, have shown. */
static void weigh_interval(struct stitcher *stitcher, struct watch *watch)
{
    struct evidence *evidence = &watch->evidence;
    if (!stayed_awake(watch)) {
        evidence->interruptions += watch->cut_samples > 0;
        watch->pause_ns *= watch->cut_samples > 0 ? 0.5 : 1;
        watch->previous = INTERVAL_ASLEEP;
        return;
    }
    evidence->samples += watch->samples;
    evidence->cut_samples += watch->cut_samples;
    if (!watch->compared) {
        watch->agreed = !differ_at_last_seam(stitcher, watch);
        evidence->blips += watch->previous == INTERVAL_CHANGED && !watch->agreed;
        watch->previous = INTERVAL_QUIET;
        return;
    }
    bool changed = watch->changed || watch->highest_sample > watch->lowest_seam;
    if (changed) {
        decide_from(stitcher, watch, watch->first_fresh, false);
    }
    watch->agreed = !changed;
    evidence->comparisons++;
    evidence->awake_ns += (double)(watch->after.time - watch->before.time);
    evidence->cpu_ns += (double)(watch->after.activity.cpu_ns - watch->before.activity.cpu_ns);
    evidence->changes += changed;
    evidence->blips += changed && watch->previous != INTERVAL_QUIET;
    watch->previous = changed ? INTERVAL_CHANGED : INTERVAL_QUIET;
    watch->pause_ns *= changed ? 0.5 : PAUSE_GROWTH;
}

static void close_interval(struct stitcher *stitcher, struct watch *watch)
{
    watch->agreed = false;
    if (watch->before.time != 0 && !watch->closed) {
        weigh_interval(stitcher, watch);
    } else {
        decide_from(stitcher, watch, watch->first_fresh, false); /* a read was replaced */
    }
    watch->pause_ns = watch->pause_ns < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
                      : watch->pause_ns > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS
                                                           : watch->pause_ns;
    watch->closed = true;
    watch->compared = false;
    watch->changed = false;
    watch->samples = 0;
    watch->cut_samples = 0;
    watch->lowest_seam = UINT64_MAX;
    watch->highest_sample = 0;
    watch->first_fresh = watch->held.count;
}

static void end_watch(struct stitcher *stitcher, struct watch *watch)
{
    decide_held(stitcher, watch);
    release_watch(watch);
    *watch = stitcher->watches[--stitcher->count];
}

static void read_into(const struct stitcher *stitcher, struct snapshot *snapshot,
                      const struct watch *watch, uint64_t time)
{
    snapshot->time = time;
    snapshot->walked = false;
    stitcher->source.read_stack(&snapshot->stack, watch->thread->tid, watch->low, watch->size);
    snapshot->finished = stitcher->source.read_clock(CLOCK_MONOTONIC);
    snapshot->activity = stitcher->source.read_activity(watch->thread->tid);
}

static double wanted_pause_ns(const struct watch *watch)
{
    const struct evidence *evidence = &watch->evidence;
    bool changes_too_often =
        evidence->comparisons >= 64 && evidence->changes > 2 * MOST_CHANGES * evidence->comparisons;
    bool sleeps_too_often = evidence->interruptions >= 64 + 10 * evidence->comparisons;
    return changes_too_often || sleeps_too_often ? LONGEST_PAUSE_NS : watch->pause_ns;
}

uint64_t stitcher_read(struct stitcher *stitcher, uint64_t now_ns)
{
    if (stitcher->count == 0) {
        return UINT64_MAX;
    }
    uint64_t cpu_before = stitcher->source.read_clock(CLOCK_THREAD_CPUTIME_ID);
    double pause_ns = LONGEST_PAUSE_NS;
    for (size_t i = stitcher->count; i-- > 0;) {
        struct watch *watch = &stitcher->watches[i];
        close_interval(stitcher, watch);
        if (watch->last_cut_ns + SECOND_NS < now_ns) {
            end_watch(stitcher, watch);
            continue;
        }
        if (watch->held.count >= HELD_LIMIT) {
            decide_held(stitcher, watch);
        }
        watch->closed = false;
        struct snapshot spare = watch->before;
        watch->before = watch->after;
        watch->after = spare;
        read_into(stitcher, &watch->after, watch, now_ns);
        pause_ns = wanted_pause_ns(watch) < pause_ns ? wanted_pause_ns(watch) : pause_ns;
    }
    /* Vary the pause, so that reads cannot fall in step with a periodic target. Keep it long
     * enough that reading takes at most a tenth of a CPU. */
    pause_ns *= 0.5 + (double)(hash_pair(stitcher->reads++, 1) % 1024) / 1024;
    uint64_t affordable_ns =
        10 * (stitcher->source.read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    return (uint64_t)pause_ns > affordable_ns ? (uint64_t)pause_ns : affordable_ns;
}

/* Whether the walk through it stopped only because we read too little. */
static bool is_too_short(const struct snapshot *snapshot, const struct watch *watch)
{
    return snapshot->end == UNWIND_OUT_OF_COPY && snapshot->stack.bytes.count == watch->size &&
           watch->size < READ_SIZE_LIMIT;
}

/* Moves and grows the part that is read, until it reaches from the seam to the thread's start. */
static void fit_read_range(struct stitcher *stitcher, struct watch *watch,
                           const struct thread *thread, const struct walk *seam)
{
    uint64_t low = stack_pointer_of(seam) & ~UINT64_C(4095);
    bool same_stack = low <= watch->low && watch->low - low + watch->size <= READ_SIZE_LIMIT;
    if (!covers(&watch->after, seam)) {
        watch->size = same_stack ? watch->size + (watch->low - low) : FIRST_READ_SIZE;
        watch->low = low;
    }
    for (;;) {
        read_into(stitcher, &watch->after, watch, stitcher->source.read_clock(CLOCK_MONOTONIC));
        walk_through(stitcher, &watch->after, thread, seam);
        if (!is_too_short(&watch->after, watch)) {
            break;
        }
        watch->size += watch->size / 2;
    }
    /* A short read reached the end of the stack's mapping, so ask for no more next time. */
    size_t readable = watch->after.stack.bytes.count;
    watch->size = readable >= FIRST_READ_SIZE ? readable : FIRST_READ_SIZE;
    watch->before.time = 0;
}

/* The frames that start a thread stay for its whole life, so nothing needs to confirm them. */
static bool stands_under_start(struct stitcher *stitcher, const struct snapshot *snapshot)
{
    return snapshot->end == UNWIND_COMPLETE && snapshot->outer.frames.count > 1 &&
           unwinder_starts_thread(stitcher->unwinder, snapshot->outer.frames.items[1]);
}

const struct call_chain *stitcher_continue(struct stitcher *stitcher, const struct thread *thread,
                                           const struct walk *walk, uint64_t time)
{
    struct watch *watch = find_watch(stitcher, thread->tid);
    if (!watch && stitcher->count < WATCH_LIMIT) {
        watch = &stitcher->watches[stitcher->count++];
        *watch = (struct watch){.thread = thread, .pause_ns = 2 * SHORTEST_PAUSE_NS};
        watch->last_cut_ns = time;
        fit_read_range(stitcher, watch, thread, walk);
    }
    if (!watch) {
        return NULL;
    }
    watch->last_cut_ns = time;
    watch->cut_samples++;
    if (watch->before.time == 0 || time < watch->before.time) {
        return NULL;
    }
    walk_through(stitcher, &watch->after, thread, walk);
    if (!covers(&watch->after, walk) || is_too_short(&watch->after, watch)) {
        fit_read_range(stitcher, watch, thread, walk);
        return NULL;
    }
    watch->under_start = stands_under_start(stitcher, &watch->after);
    if (watch->under_start) {
        return &watch->after.outer;
    }
    if (!stayed_awake(watch) || !covers(&watch->before, walk)) {
        return NULL;
    }
    watch->last_seam = *walk;
    walk_through(stitcher, &watch->before, thread, walk);
    watch->compared = true;
    if (stack_pointer_of(walk) < watch->lowest_seam) {
        watch->lowest_seam = stack_pointer_of(walk);
    }
    watch->changed |= watch->before.end != UNWIND_COMPLETE || watch->after.end != UNWIND_COMPLETE ||
                      !same_frames(&watch->before.outer, &watch->after.outer);
    /* A read takes time, and may show a change that came after a sample taken meanwhile. */
    bool amid_change = time < watch->before.finished && !watch->agreed;
    return watch->changed || amid_change ? NULL : &watch->after.outer;
}

void stitcher_hold(struct stitcher *stitcher, const struct thread *thread,
                   const struct held_sample *sample)
{
    struct watch *watch = find_watch(stitcher, thread->tid);
    if (watch->under_start) {
        held_sample_deliver(sample, true, &stitcher->sink);
    } else {
        ARRAY_PUSH(watch->held, *sample);
    }
}

void stitcher_observe(struct stitcher *stitcher, const struct thread *thread,
                      uint64_t stack_pointer)
{
    struct watch *watch = find_watch(stitcher, thread->tid);
    if (!watch) {
        return;
    }
    watch->samples++;
    if (stack_pointer - watch->low < watch->size && stack_pointer > watch->highest_sample) {
        watch->highest_sample = stack_pointer;
    }
}

void stitcher_forget(struct stitcher *stitcher, const struct thread *thread)
{
    struct watch *watch = find_watch(stitcher, thread->tid);
    if (watch) {
        close_interval(stitcher, watch);
        end_watch(stitcher, watch);
    }
}

void stitcher_flush(struct stitcher *stitcher)
{
    for (size_t i = 0; i < stitcher->count; i++) {
        close_interval(stitcher, &stitcher->watches[i]);
        decide_held(stitcher, &stitcher->watches[i]);
    }
}
