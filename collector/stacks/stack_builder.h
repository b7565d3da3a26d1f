/* Records in, profile out: follows processes, unwinds each sample and counts its stack. Live
 * recordings and replayed ones both go through here. */
#pragma once

#include "collector/perf/decode.h"
#include "collector/stacks/process.h"
#include "collector/symbolize/kallsyms.h"
#include "collector/unwind/unwinder.h"

struct assembler;

/* What they point to is borrowed, and outlives the assembler. */
struct assembler_options {
    enum module_source source;
    struct module_set *modules;
    struct unwinder *unwinder;
    struct kallsyms *kallsyms;
    bool off_cpu;
    bool stitch;       /* live only */
    bool only_targets; /* drop the samples of processes that are not marked as targets */
};

/* How much of the stack copy the samples have needed. */
struct copy_use {
    size_t deepest;  /* bytes that a whole stack took */
    size_t outgrown; /* the largest copy that was full and still too small */
};

struct assembler *assembler_new(const struct assembler_options *options);
void assembler_free(struct assembler *assembler);

/* Records come in the order of time. */
void assembler_add(struct assembler *assembler, const struct perf_record *record);

/* The profile since the start, or since the last call, with its rows, notes and quality, but for
 * `quality.kernel`. The caller fills in the origin. Weights are periods, or off-CPU microseconds
 * up to `end_ns`. */
struct profile *assembler_take(struct assembler *assembler, uint64_t end_ns);

/* The rest is for live recordings. */

/* assembler_take in two steps. The first is quick, and hands over the counts. */
void assembler_cut(struct assembler *assembler, uint64_t end_ns, struct tally *tally);
struct profile *assembler_name(const struct assembler *assembler, const struct tally *tally);

/* Without this, time starts at the first sample. */
void assembler_start_at(struct assembler *assembler, uint64_t start_ns);
struct process_table *assembler_processes(struct assembler *assembler);
/* For off-CPU: the thread has been asleep since the start. */
void assembler_already_waiting(struct assembler *assembler, struct thread *thread);
/* Call between reading the clock and adding the records up to that time. Returns in how many
 * nanoseconds it wants the next call, or UINT64_MAX. */
uint64_t assembler_begin_batch(struct assembler *assembler, uint64_t now_ns);
uint64_t assembler_samples(const struct assembler *assembler);
struct copy_use assembler_copy_use(const struct assembler *assembler);
