#include "analyzer/read/perf_script/sample_sink.h"

#include "analyzer/read/input/inference.h"
#include "model/base/text.h"
#include "model/event_name.h"

#include <stdlib.h>

static uint32_t find_root(struct profile *profile, const struct open_sample *sample)
{
    uint32_t root = STACK_EMPTY;
    if (sample->line.fields & HAS_COMMAND) {
        struct frame command = {.name = sample->command, .kind = FRAME_COMMAND};
        root = profile_stack(profile, root, profile_frame(profile, command));
    }
    if (sample->cut) {
        uint32_t marker = profile_named_frame(profile, MARKER_INCOMPLETE, FRAME_MARKER);
        root = profile_stack(profile, root, marker);
    }
    return root;
}

/* Returns the time since the first sample. An earlier time, as in joined files, gives 0. */
static uint64_t note_time(struct sample_sink *sink, uint64_t time_ns)
{
    if (!sink->has_times) {
        sink->has_times = true;
        sink->first_ns = time_ns;
    }
    sink->last_ns = time_ns > sink->last_ns ? time_ns : sink->last_ns;
    return time_ns > sink->first_ns ? time_ns - sink->first_ns : 0;
}

static void log_sample(struct profile *profile, struct row row, uint64_t elapsed_ns,
                       uint64_t weight)
{
    struct log_entry entry = {.time_ns = elapsed_ns - elapsed_ns % time_log_sample_tick(weight),
                              .weight = weight,
                              .stack = row.stack,
                              .pid = row.pid,
                              .tid = row.tid,
                              .cpu = row.cpu};
    time_log_add(&profile->log, entry, 0);
}

bool sample_sink_add(struct sample_sink *sink, const struct open_sample *sample,
                     struct call_chain *chain, struct error *err)
{
    const struct sample_line *line = &sample->line;
    struct row row = {
        .stack = call_chain_stack(chain, find_root(sink->profile, sample)),
        .cpu = NO_CPU,
    };
    struct value value = {.samples = 1, .weight = line->fields & HAS_PERIOD ? line->period : 1};
    uint64_t elapsed_ns = line->fields & HAS_TIME ? note_time(sink, line->time_ns) : 0;
    if (!sink->stacks_only) {
        row.pid = line->pid;
        row.tid = line->tid;
        row.cpu = line->cpu;
        row.slice = line->fields & HAS_TIME ? row_table_slice(&sink->profile->rows, elapsed_ns) : 0;
    }
    if (!sink->stacks_only && line->fields & HAS_TIME) {
        log_sample(sink->profile, row, elapsed_ns, value.weight);
    }
    sink->with_periods += (line->fields & HAS_PERIOD) != 0;
    sink->idle_weight += (line->fields & HAS_THREAD) && line->tid == 0 ? value.weight : 0;
    return profile_add(sink->profile, row, value, err);
}

static bool has_modifier(struct event_name event, char modifier)
{
    return memchr(event.modifiers.bytes, modifier, event.modifiers.length) != NULL;
}

/* Of the modifiers, only those that leave out the kernel or the user change what was measured. */
static void describe_event(struct sample_sink *sink)
{
    struct profile *profile = sink->profile;
    struct event_name event = event_name_parse(span_of(sink->events.chosen));
    bool user = has_modifier(event, 'u');
    bool kernel = has_modifier(event, 'k');
    const char *base =
        profile_string(profile, profile_intern(profile, event.base.bytes, event.base.length));
    char *name = string_format("%s%s", base, user == kernel ? "" : user ? ":u" : ":k");
    profile->events[0].name = profile_keep(profile, name);
    profile->events[0].kind = event_kind_named(name);
    free(name);
    if (user && !kernel && profile->quality.kernel == ANSWER_UNKNOWN) {
        profile->quality.kernel = ANSWER_NO;
    }
    if (profile_total(profile).weight == profile_total(profile).samples) {
        return;
    }
    bool is_clock = event_is_clock(profile_event(profile));
    profile->events[0].unit = unit_named(is_clock ? "nanoseconds" : base);
    if (is_clock && user == kernel) {
        profile->origin.cpu_time_ns = profile_total(profile).weight - sink->idle_weight;
    }
}

bool sample_sink_finish(struct sample_sink *sink, const struct call_chain *chain, struct error *err)
{
    struct profile *profile = sink->profile;
    if (sink->with_periods > 0 && (sink->with_periods < profile_total(profile).samples ||
                                   profile_total(profile).weight == 0)) {
        profile_weigh_by_samples(profile);
        profile_note(profile, "Not every sample has a period, so each counts as one.");
    }
    time_log_sort(&profile->log);
    infer_quality(profile);
    /* Without modules, an address in a stripped file looks like one in no file. */
    profile->quality.known_flags = call_chain_saw_modules(chain) ? ROW_UNKNOWN : 0;
    profile->events[0].unit = unit_named(
        profile_total(profile).weight == profile_total(profile).samples ? "samples" : "events");
    profile->origin.duration_ns = sink->last_ns - sink->first_ns;
    if (sink->events.chosen) {
        describe_event(sink);
    }
    return event_choice_finish(&sink->events, profile, err);
}
