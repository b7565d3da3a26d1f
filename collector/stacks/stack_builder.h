/* Records in, profile out: follows processes, unwinds each sample and counts its stack. Live
 * recordings and replayed ones both go through here. */
#pragma once

#include "collector/perf/copy_size.h"
#include "collector/perf/decode.h"
#include "collector/stacks/process.h"
#include "collector/stacks/tally.h"
#include "collector/symbolize/kernel/kallsyms.h"
#include "collector/symbolize/symbolizer.h"
#include "collector/unwind/unwinder.h"

struct sample_stack;
struct stack_builder;

/* What the fields point to is borrowed, and must outlive the builder. */
struct stack_builder_options {
    enum module_source source;
    struct module_set *modules;
    struct unwinder *unwinder;
    struct kallsyms *kallsyms;
    struct event event;        /* only its kind is read; zero will do for one that is no wait */
    bool stitch;               /* live only */
    struct runtimes *runtimes; /* live only, and optional */
    struct naming_caches caches;
};

struct stack_builder *stack_builder_new(const struct stack_builder_options *options);
void stack_builder_free(struct stack_builder *builder);

/* Records come in the order of time. */
void stack_builder_add(struct stack_builder *builder, const struct perf_record *record);

/* The profile since the start, or since the last call, with its rows, notes and quality. The
 * caller fills in the origin and `quality.kernel`. Weights are periods, or for waits
 * microseconds. */
struct profile *stack_builder_take(struct stack_builder *builder, uint64_t end_ns);

/* The rest is for live recordings. */

/* stack_builder_take in two steps. The first is quick, and hands over the counts. */
void stack_builder_cut(struct stack_builder *builder, uint64_t end_ns, struct tally *tally);
struct profile *stack_builder_name(const struct stack_builder *builder, const struct tally *tally);

/* Lets go of the files and namespaces that no process uses any more. Call it after a cut, once that
 * has been named or copied to a child process. */
void stack_builder_let_go(struct stack_builder *builder, uint64_t now_ns);

/* Without this, time starts at the first sample. */
void stack_builder_start_at(struct stack_builder *builder, uint64_t start_ns);
const struct process_table *stack_builder_processes(const struct stack_builder *builder);
/* Adds a thread that existed before the start. */
void stack_builder_add_thread(struct stack_builder *builder, pid_t tid,
                              const struct thread_status *status, bool read_mappings);
/* The process ran for a while without events: its name and mappings are read from /proc again. */
void stack_builder_reread_process(struct stack_builder *builder, pid_t pid);
/* Call between reading the clock and adding the records up to that time. Returns in how many
 * nanoseconds it wants the next call, or UINT64_MAX. */
uint64_t stack_builder_begin_batch(struct stack_builder *builder, uint64_t now_ns);
uint64_t stack_builder_samples(const struct stack_builder *builder);
struct copy_use stack_builder_copy_use(const struct stack_builder *builder);

/* These are for waits, which their recorder counts by itself. Raw stacks last until the next cut.
 */
struct tally *stack_builder_tally(struct stack_builder *builder);
/* Adds the thread if it is new. */
const struct thread *stack_builder_thread(struct stack_builder *builder, pid_t pid, pid_t tid);
/* The stack of one frame, the thread's name. */
struct raw_stack stack_builder_root(struct stack_builder *builder, pid_t pid, pid_t tid);
/* Gives a sample its stack, whole or cut, and does not count it. One of NO_CPU was not taken by the
 * kernel, but made from a sleeping thread. The result lasts until the next sample. */
const struct sample_stack *stack_builder_unwind(struct stack_builder *builder,
                                                const struct perf_record *record,
                                                struct unwound_sample *sample);
