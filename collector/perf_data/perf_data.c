#include "collector/perf_data/perf_data.h"

#include "collector/arch/supported/supported.h"
#include "collector/perf_data/event_choice.h"
#include "collector/perf_data/late_records.h"
#include "collector/perf_data/recorded_kernel.h"
#include "collector/perf_data/rounds.h"
#include "collector/perf_data/stream.h"
#include "collector/stacks/stack_builder.h"
#include "model/base/text.h"
#include "model/host_facts.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_RECORD_OF_PERF = 64, /* the types below are the kernel's */
    RECORD_END_OF_ROUND = 68,
};

/* Linux 6.19's mark for user frames that follow in a record of their own. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* What the first pass over a file learns too late, and a second one starts with. */
struct hindsight {
    struct event_title event; /* one that has samples, if the event that was counted has none */
    struct recorded_kernel kernel;
    struct late_records records;
    bool needed; /* set after the first pass */
};

struct replay {
    const char *wanted;
    struct hindsight *hindsight;
    struct perf_header header;
    struct perf_layout layout;
    struct recorded_kernel kernel;
    struct rounds rounds;
    struct stack_builder_options builder_options;
    struct stack_builder *builder;

    bool has_chosen;
    struct event_title chosen;
    ARRAY(bool) counts;    /* by event */
    ARRAY(uint64_t) chain; /* of the last sample that needed its own */
    bool saw_lost;
    bool saw_kernel;
    uint64_t weight;
    uint64_t first_ns;
    uint64_t last_ns;
};

/* Changes the call chain in place, which is safe because the record is our own copy. */
static void translate_kernel(struct replay *replay, struct sample *sample)
{
    bool in_kernel = false;
    uint64_t *chain = (uint64_t *)sample->chain;
    for (size_t i = 0; i < sample->chain_length; i++) {
        if (chain[i] >= PERF_CONTEXT_MAX) {
            in_kernel = chain[i] == PERF_CONTEXT_KERNEL;
        } else if (in_kernel) {
            chain[i] = recorded_kernel_translate(&replay->kernel, chain[i]);
        }
    }
    if (sample->in_kernel) {
        sample->address = recorded_kernel_translate(&replay->kernel, sample->address);
        replay->saw_kernel = true;
    }
}

/* Where perf was told to leave out one side of the stack, the other must not pass for all of it. */
static void mark_missing_side(struct replay *replay, const struct recorded_event *event,
                              struct sample *sample)
{
    if (event_lacks_user_frames(event)) {
        replay->chain.count = 0;
        for (size_t i = 0; i < sample->chain_length; i++) {
            ARRAY_PUSH(replay->chain, sample->chain[i]);
        }
        ARRAY_PUSH(replay->chain, (uint64_t)PERF_CONTEXT_USER);
        sample->chain = replay->chain.items;
        sample->chain_length = replay->chain.count;
    } else if (event->attributes.exclude_callchain_kernel &&
               (sample->chain_length > 0 || sample->register_abi != PERF_SAMPLE_REGS_ABI_NONE)) {
        sample->in_kernel = false;
    }
}

static void receive(void *context, const struct held_record *held)
{
    struct replay *replay = context;
    struct perf_record record;
    if (held->event >= replay->header.events.count) {
        return; /* a late record, of an event that a pipe has yet to describe */
    }
    const struct recorded_event *event = &replay->header.events.items[held->event];
    decode_record(&event->attributes, held->header, &record);
    /* The builder needs the kernel's symbols, and the first records say which kernel it was. */
    if (!replay->builder) {
        replay->builder_options.kallsyms =
            recorded_kernel_symbols(&replay->kernel, &replay->header);
        if (!recorded_kernel_is_our_build(&replay->kernel, &replay->header)) {
            module_set_mark_other_kernel(replay->builder_options.modules);
        }
        replay->builder = stack_builder_new(&replay->builder_options);
    }
    if (record.kind == RECORD_MAP && record.map.build_id_size == 0) {
        const struct build_id *id = perf_header_build_id(&replay->header, record.map.path);
        record.map.build_id = id ? id->bytes : NULL;
        record.map.build_id_size = id ? id->size : 0;
    } else if (record.kind == RECORD_SAMPLE) {
        mark_missing_side(replay, event, &record.sample);
        translate_kernel(replay, &record.sample);
        replay->first_ns = record.time < replay->first_ns ? record.time : replay->first_ns;
        replay->last_ns = record.time > replay->last_ns ? record.time : replay->last_ns;
    } else if (record.kind == RECORD_KERNEL_SYMBOL && replay->kernel.shift != 0) {
        return;
    }
    stack_builder_add(replay->builder, &record);
}

/* Runs at the first sample, since a piped file names its events in the records before it. */
static bool choose_event(struct replay *replay, struct error *err)
{
    const struct perf_header *header = &replay->header;
    if (!replay->chosen.text[0] && !event_choose(header, replay->wanted, &replay->chosen, err)) {
        return false;
    }
    replay->has_chosen = true;
    for (size_t i = 0; i < header->events.count; i++) {
        ARRAY_PUSH(replay->counts,
                   event_counts(&header->events.items[i], replay->wanted, &replay->chosen));
    }
    return true;
}

static bool check_unwindable(const struct replay *replay, const struct sample *sample,
                             struct error *err)
{
    const struct perf_header *header = &replay->header;
    if (sample->asked_for_stack && header->architecture[0] &&
        strcmp(header->architecture, unwinder_arch(replay->builder_options.unwinder)->name) != 0) {
        error_set(err, "cannot unwind stacks that were recorded on %s", header->architecture);
    } else if (sample->chain_length >= 2 &&
               sample->chain[sample->chain_length - 2] == CONTEXT_USER_DEFERRED) {
        error_set(err, "cannot join the deferred call chains of `--call-graph fp,defer`");
    } else {
        return true;
    }
    return error_remedy(err,
                        "Convert it where it was recorded: perf script -i perf.data > perf.txt");
}

/* Sets `wanted` to whether the sample is of the event that counts. */
static bool admit_sample(struct replay *replay, size_t event, const struct sample *sample,
                         bool *wanted, struct error *err)
{
    if ((!replay->has_chosen && !choose_event(replay, err)) ||
        !check_unwindable(replay, sample, err)) {
        return false;
    }
    replay->header.events.items[event].samples++;
    *wanted = event < replay->counts.count && replay->counts.items[event];
    if (*wanted && sample->period > (uint64_t)INT64_MAX - replay->weight) {
        return error_set(err, "a sample is damaged: the sum of the periods overflows");
    }
    replay->weight += *wanted ? sample->period : 0;
    return true;
}

/* Runs at the kernel's first record, since a piped file names its processor before it. The call
 * chains of a processor that we lack need no unwinding, so the host's unwinder can pass them on. */
static bool start_unwinder(struct replay *replay, struct error *err)
{
    const struct arch *arch = arch_named(replay->header.architecture);
    arch = arch ? arch : arch_require_host(err);
    replay->builder_options.unwinder = arch ? unwinder_new(arch, err) : NULL;
    return replay->builder_options.unwinder != NULL;
}

static void take_kernel_map(struct replay *replay, const struct mapped_file *map)
{
    if (!replay->builder) {
        recorded_kernel_map(&replay->kernel, map);
    } else if (replay->kernel.end == 0) {
        recorded_kernel_map(&replay->hindsight->kernel, map);
    }
}

static bool take_kernel_record(struct replay *replay, const struct perf_event_header *header,
                               struct error *err)
{
    struct recorded_event *event = perf_header_event_of(&replay->header, header);
    struct perf_record record;
    if (!event) {
        return error_set(err, "a record is damaged: it belongs to no event of the recording");
    }
    if (!decode_record(&event->attributes, header, &record)) {
        return error_set(err, "a record is damaged: its contents do not fit its size");
    }
    size_t number = (size_t)(event - replay->header.events.items);
    bool wanted = record.kind != RECORD_OTHER;
    if (record.kind == RECORD_SAMPLE) {
        if (!admit_sample(replay, number, &record.sample, &wanted, err)) {
            return false;
        }
    } else if (record.kind == RECORD_LOST) {
        /* perf ends by listing once more, for each event, what the rings have reported lost. */
        wanted = header->type == PERF_RECORD_LOST || !replay->saw_lost || record.time != 0;
        replay->saw_lost |= header->type == PERF_RECORD_LOST;
    } else if ((header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2) &&
               (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
        take_kernel_map(replay, &record.map);
    } else if (!replay->hindsight->needed && event->attributes.sample_id_all &&
               event->attributes.sample_type & PERF_SAMPLE_TIME) {
        late_records_observe(&replay->hindsight->records, header, &record, (uint32_t)number,
                             replay->first_ns != UINT64_MAX);
    }
    if (wanted) {
        rounds_add(&replay->rounds, header, record.time, (uint32_t)number);
    }
    return true;
}

static bool take_record(struct replay *replay, const struct perf_event_header *header,
                        struct error *err)
{
    if (header->type < FIRST_RECORD_OF_PERF) {
        if (!replay->builder_options.unwinder) {
            late_records_replay(&replay->hindsight->records, &replay->rounds);
        }
        return (replay->builder_options.unwinder || start_unwinder(replay, err)) &&
               take_kernel_record(replay, header, err);
    }
    if (header->type == RECORD_END_OF_ROUND) {
        rounds_mark(&replay->rounds);
        return true;
    }
    return perf_header_add_record(&replay->header, header, err);
}

static bool take_records(struct replay *replay, int descriptor, struct error *err)
{
    struct record_stream *stream = record_stream_new(descriptor, &replay->layout);
    const struct perf_event_header *header = NULL;
    bool good;
    do {
        good = record_stream_next(stream, &header, err) &&
               (!header || take_record(replay, header, err));
    } while (good && header);
    if (good) {
        rounds_finish(&replay->rounds);
    } else if (!header || header->type != PERF_RECORD_SAMPLE || !err->remedy[0]) {
        error_prefix(err, "byte %s", grouped(record_stream_position(stream)).digits);
    }
    record_stream_free(stream);
    return good;
}

static bool has_samples(const struct replay *replay)
{
    return replay->has_chosen && replay->first_ns <= replay->last_ns;
}

static struct profile *finish(struct replay *replay, struct error *err)
{
    const struct perf_header *header = &replay->header;
    if (!has_samples(replay)) {
        error_set(err, "the perf.data holds no samples%s%s", replay->has_chosen ? " of " : "",
                  replay->chosen.text);
        if (replay->has_chosen &&
            header->events.items[0].attributes.sample_type & PERF_SAMPLE_READ) {
            error_remedy(err,
                         "Only the leader of a group has samples. For the counts of the others, "
                         "convert it: perf script -i perf.data > perf.txt");
        }
        return NULL;
    }
    struct profile *profile = stack_builder_take(replay->builder, replay->last_ns);
    profile->origin.duration_ns = replay->last_ns - replay->first_ns;
    event_describe(header, &replay->chosen, !replay->wanted, profile);
    if (header->kernel_release[0]) {
        facts_set(&profile->facts, FACT_KERNEL, header->kernel_release);
    }
    if (header->cpu_model[0]) {
        facts_set(&profile->facts, FACT_CPU_MODEL, header->cpu_model);
    }
    if (replay->saw_kernel) {
        recorded_kernel_note(&replay->kernel, header, profile);
    }
    uint64_t hidden = unwinder_hidden_callers(replay->builder_options.unwinder);
    if (hidden > 1 + profile_total(profile).samples / 100) {
        profile_note(profile,
                     "%s stacks lack the caller of the sampled function, which had set no frame "
                     "pointer. `perf record --call-graph dwarf` finds it.",
                     grouped(hidden).digits);
    }
    if (replay->layout.unfinished) {
        profile_note(profile, "perf was killed before it finished this file: the last samples are "
                              "missing, and binaries are matched by path, not by build id.");
    }
    return profile;
}

static void begin_pass(struct replay *replay)
{
    replay->rounds = (struct rounds){.receive = receive, .context = replay};
    replay->first_ns = UINT64_MAX;
    replay->builder_options.source = MODULES_RECORDED;
    replay->builder_options.modules = module_set_new(MODULES_RECORDED);
}

static void release(struct replay *replay)
{
    stack_builder_free(replay->builder);
    kallsyms_free(replay->builder_options.kallsyms);
    unwinder_free(replay->builder_options.unwinder);
    module_set_free(replay->builder_options.modules);
    rounds_release(&replay->rounds);
    perf_header_release(&replay->header);
    free(replay->counts.items);
    free(replay->chain.items);
}

/* In the first pass, gives NULL and sets `hindsight->needed` if a second pass would do better. */
static struct profile *read_once(int descriptor, const char *event, struct hindsight *hindsight,
                                 struct error *err)
{
    struct replay replay = {.wanted = event,
                            .hindsight = hindsight,
                            .chosen = hindsight->event,
                            .kernel = hindsight->kernel};
    begin_pass(&replay);
    struct profile *profile = NULL;
    if (perf_layout_read(descriptor, &replay.layout, &replay.header, err) &&
        take_records(&replay, descriptor, err)) {
        bool late = !hindsight->needed && has_samples(&replay) &&
                    (hindsight->kernel.end != 0 || hindsight->records.held.count > 0);
        profile = late ? NULL : finish(&replay, err);
        if (replay.has_chosen && !has_samples(&replay)) {
            event_choose(&replay.header, event, &hindsight->event, err);
        }
        hindsight->needed = late || hindsight->event.text[0];
    }
    release(&replay);
    return profile;
}

struct profile *perf_data_read(int descriptor, const char *event, struct error *err)
{
    struct hindsight hindsight = {0};
    struct profile *profile = read_once(descriptor, event, &hindsight, err);
    if (hindsight.needed) {
        profile = read_once(descriptor, event, &hindsight, err);
    }
    late_records_release(&hindsight.records);
    return profile;
}
