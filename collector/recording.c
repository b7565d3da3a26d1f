/* Turns what a recorder has counted into a profile, with what is needed to judge it. */
#include "collector/recorder_state.h"

#include "collector/host/clock.h"
#include "collector/host/online_cpus.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

struct recording {
    const struct recorder *recorder;
    struct tally tally;
    struct origin origin;
    uint64_t running_ns; /* of the events */
    uint64_t busy_ns;    /* of the sampled CPUs */
    struct facts facts;
};

struct recording *recorder_cut(struct recorder *recorder)
{
    if (!recorder->stopped) {
        recorder_drain(recorder);
    }
    struct recording *recording = memory_new(1, sizeof *recording);
    recording->recorder = recorder;
    recording->origin = recorder->origin;
    recording->origin.start_unix_ns += recorder->cut_ns - recorder->start_ns;
    recording->origin.duration_ns = recorder->drained_ns - recorder->cut_ns;
    stack_builder_cut(recorder->builder, recorder->drained_ns, &recording->tally);
    recorder->cut_ns = recorder->drained_ns;

    /* A loss is announced with the next record that fits, so the last one never is. */
    struct event_set_totals totals = event_set_totals(&recorder->events);
    uint64_t lost =
        totals.lost > recorder->lost_in_records ? totals.lost : recorder->lost_in_records;
    recording->tally.lost = lost - recorder->cut_lost;
    recording->running_ns = totals.running_ns - recorder->cut_running_ns;
    recorder->cut_lost = lost;
    recorder->cut_running_ns = totals.running_ns;

    struct host_counters *counters = recorder_read_counters(recorder);
    host_describe(recorder->cut_counters, counters, &recorder->cpu_rings.sampled,
                  &recording->facts);
    recording->busy_ns =
        host_busy_ns(recorder->cut_counters, counters, &recorder->cpu_rings.sampled);
    host_counters_free(recorder->cut_counters);
    recorder->cut_counters = counters;
    return recording;
}

void recording_free(struct recording *recording)
{
    if (recording) {
        tally_destruct(&recording->tally);
        facts_release(&recording->facts);
        free(recording);
    }
}

static void suggest_children(const struct target *target, struct text *remedy)
{
    struct id_list children = {0};
    for (size_t i = 0; target->kind == TARGET_PIDS && i < target->pids.ids.count; i++) {
        procfs_children(target->pids.ids.items[i], &children);
    }
    for (size_t i = 0, listed = 0; i < children.ids.count; i++) {
        if (!id_list_has(&target->pids, children.ids.items[i])) {
            text_add_format(remedy, "%s%d",
                            listed++ ? "," : "\nIf its children do the work, name them too: --pid ",
                            children.ids.items[i]);
        }
    }
    id_list_release(&children);
}

static void explain_no_samples(const struct recording *recording, struct error *err)
{
    const struct recorder *recorder = recording->recorder;
    const struct origin *origin = &recording->origin;
    double seconds = (double)origin->duration_ns / 1e9;
    if (event_is_wait(&recorder->event.type)) {
        error_set(err, "no samples: %s never left the CPU in %.2f s", origin->title, seconds);
        error_remedy(err, "Record without --off-cpu to see what it runs.");
        return;
    }
    struct text remedy = {0};
    text_add_string(&remedy, "Put it under load, sample for longer or at a higher -F, or see where "
                             "it waits with --off-cpu.");
    if (!event_is_clock(&recorder->event.type)) {
        text_add_format(&remedy, "\nIf it was busy, it caused no %s: try --event cpu-clock.",
                        recorder->event.type.name);
    }
    suggest_children(&recorder->target, &remedy);
    error_set(err, "no samples in %.2f s: %s was idle%s", seconds, origin->title,
              recorder->event.attr.exclude_kernel ? ", or ran only in the kernel" : "");
    error_remedy(err, "%s", text_string(&remedy));
    text_release(&remedy);
}

/* The time for which the targets ran, found without the samples; 0 if it is not known. */
static uint64_t time_on_cpus(const struct recording *recording)
{
    const struct recorder *recorder = recording->recorder;
    const struct target *target = &recorder->target;
    /* Shares of a profile of one mode are not shares of the target's whole time. */
    if (recorder->event.attr.exclude_kernel || recorder->event.attr.exclude_user) {
        return 0;
    }
    if (target->kind == TARGET_CPUS) {
        return recording->busy_ns;
    }
    bool only_targets = target->by_thread || target->kind == TARGET_CGROUP;
    bool timed_twice = target->repeats > recorder_samples(recorder) / 100;
    return only_targets && !timed_twice ? recording->running_ns : 0;
}

/* A thread's clock starts afresh, so one that ends within the first period is never sampled. */
static bool misses_short_threads(const struct recording *recording, const struct profile *profile)
{
    uint64_t ran_ns = time_on_cpus(recording);
    return event_is_clock(&recording->recorder->event.type) &&
           recording->recorder->target.by_thread && profile->quality.lost == 0 &&
           profile->quality.throttled == 0 && ran_ns > SECOND_NS / 10 &&
           profile_total(profile).weight < ran_ns / 4 * 3;
}

static uint64_t cpu_time_of(const struct recording *recording, const struct profile *profile)
{
    const struct recorder *recorder = recording->recorder;
    bool samples_idle_time =
        recorder->target.kind == TARGET_CPUS && event_is_clock(&recorder->event.type);
    if (samples_idle_time || event_is_wait(profile_event(profile))) {
        return 0;
    }
    bool samples_tell = event_is_clock(&recorder->event.type) && profile->quality.lost == 0 &&
                        profile->quality.throttled == 0 &&
                        !misses_short_threads(recording, profile);
    return samples_tell ? profile_total(profile).weight : time_on_cpus(recording);
}

static void note_changed_cpus(const struct cpu_rings *cpu_rings, struct profile *profile)
{
    struct error ignored;
    struct cpu_list online = {0};
    bool same = !online_cpus_read(&online, &ignored) || online.cpus.count == cpu_rings->count;
    for (size_t i = 0; same && i < online.cpus.count; i++) {
        same = online.cpus.items[i] == cpu_rings->list[i].cpu;
    }
    if (!same) {
        profile_note(profile, "CPUs went offline or came online during the recording. One that "
                              "came online was not sampled.");
    }
    cpu_list_release(&online);
}

static void note_unsampled_time(const struct recording *recording, struct profile *profile)
{
    if (misses_short_threads(recording, profile)) {
        profile_note(profile,
                     "The samples cover only %.0f%% of the target's CPU time: threads that end "
                     "before their first sample are not seen. A higher -F, --cgroup or --all "
                     "sees them.",
                     100 * (double)profile_total(profile).weight / (double)recording->running_ns);
    }
    /* The event of a whole CPU does not come back with its CPU, and yields to others' events. */
    double possible_ns = (double)recording->origin.duration_ns * recording->origin.whole_cpus;
    double missing_ns = possible_ns - (double)recording->running_ns;
    if (missing_ns > 0.05 * possible_ns && missing_ns > 0.1 * SECOND_NS) {
        profile_note(profile,
                     "Only %.0f%% of the CPUs' time was sampled: one went offline, or the counter "
                     "was shared with another profiler.",
                     100 * (double)recording->running_ns / possible_ns);
    }
}

static bool kernel_tells_preemption(void)
{
    struct utsname system;
    return uname(&system) != 0 || strverscmp(system.release, "4.17") >= 0;
}

static void add_notes(const struct recorder *recorder, struct profile *profile)
{
    for (size_t i = 0; i < recorder->warnings.list.count; i++) {
        const char *cause = recorder->warnings.list.items[i].cause;
        profile_note(profile, "%c%s.", toupper((unsigned char)cause[0]), cause + 1);
    }
    if (recorder->event.attr.exclude_kernel) {
        profile_note(profile, "Time in the kernel is left out: shares are of user time.");
    } else if (event_is_clock(&recorder->event.type)) {
        profile_note(profile,
                     "%s cannot see code that runs with interrupts off: that time goes to the code "
                     "that turns them on again.",
                     recorder->event.type.name);
    }
    if (profile->quality.lost > 0) {
        profile_note(profile, "%s",
                     event_is_wait(profile_event(profile))
                         ? "Where records were lost, waits are missing or run together. A smaller "
                           "--stack-size, or --unwind fp, loses fewer."
                         : "Samples came faster than they were read. A lower -F, or a smaller "
                           "--stack-size, loses fewer.");
    }
    if (recorder->target.kind == TARGET_CPUS && !procfs_in_first_namespace("pid")) {
        profile_note(profile, "Threads outside this pid namespace have no names: they are under "
                              "[other namespace], and kernel threads under swapper.");
    }
    if (event_is_wait(profile_event(profile)) && !kernel_tells_preemption()) {
        profile_note(profile, "Before Linux 4.17, being preempted is not told from waiting.");
    }
    note_changed_cpus(&recorder->cpu_rings, profile);
}

struct profile *recording_name(const struct recording *recording, struct error *err)
{
    const struct recorder *recorder = recording->recorder;
    const struct perf_event_attr *attr = &recorder->event.attr;
    if (recording->tally.rows.columns[0].total.samples == 0) {
        explain_no_samples(recording, err);
        return NULL;
    }
    struct profile *profile = stack_builder_name(recorder->builder, &recording->tally);
    profile->origin = recording->origin;
    profile->origin.title = profile_keep(profile, recording->origin.title);
    profile_set_event(profile, 0, recorder->event.type);
    profile->origin.cpu_time_ns = cpu_time_of(recording, profile);
    profile->quality.kernel =
        attr->exclude_kernel || attr->exclude_callchain_kernel ? ANSWER_NO : ANSWER_YES;
    for (size_t i = 0; i < recording->facts.count; i++) {
        const struct fact *fact = &recording->facts.items[i];
        facts_set(&profile->facts, fact->key, fact->value);
    }
    add_notes(recorder, profile);
    note_unsampled_time(recording, profile);
    return profile;
}

struct profile *recorder_take(struct recorder *recorder, struct error *err)
{
    struct recording *recording = recorder_cut(recorder);
    struct profile *profile = recording_name(recording, err);
    recording_free(recording);
    return profile;
}
