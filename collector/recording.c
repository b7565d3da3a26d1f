#include "collector/recording.h"

#include "collector/host/clock.h"
#include "collector/host/online_cpus.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

void recording_free(struct recording *recording)
{
    if (recording) {
        tally_release(&recording->tally);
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
    const struct recording_source *source = &recording->source;
    const struct origin *origin = &recording->origin;
    double seconds = (double)origin->duration_ns / 1e9;
    if (event_is_wait(&source->event->type)) {
        error_set(err, "no samples: %s never left the CPU in %.2f s", origin->title, seconds);
        error_remedy(err, "Record without --off-cpu to see what it runs.");
        return;
    }
    struct text remedy = {0};
    text_add_string(&remedy, "Put it under load, sample for longer or at a higher -F, or see where "
                             "it waits with --off-cpu.");
    if (!event_is_clock(&source->event->type)) {
        text_add_format(&remedy, "\nIf it was busy, it caused no %s: try --event cpu-clock.",
                        source->event->type.name);
    }
    suggest_children(source->target, &remedy);
    error_set(err, "no samples in %.2f s: %s was idle%s", seconds, origin->title,
              source->event->attr.exclude_kernel ? ", or ran only in the kernel" : "");
    error_remedy(err, "%s", text_string(&remedy));
    text_release(&remedy);
}

/* The time for which the targets ran, found without the samples; 0 if it is not known. */
static uint64_t time_on_cpus(const struct recording *recording)
{
    const struct recording_source *source = &recording->source;
    const struct target *target = source->target;
    /* Shares of a profile of one mode are not shares of the target's whole time. */
    if (source->event->attr.exclude_kernel || source->event->attr.exclude_user) {
        return 0;
    }
    if (target->kind == TARGET_CPUS) {
        return recording->busy_ns;
    }
    bool only_targets = target->by_thread || target->kind == TARGET_CGROUP;
    bool timed_twice = target->duplicates > stack_builder_samples(source->builder) / 100;
    return only_targets && !timed_twice ? recording->running_ns : 0;
}

/* Each thread's timer starts from zero, so a thread that ends within one period is never sampled.
 */
static bool misses_short_threads(const struct recording *recording, const struct profile *profile)
{
    uint64_t ran_ns = time_on_cpus(recording);
    return event_is_clock(&recording->source.event->type) && recording->source.target->by_thread &&
           profile->quality.lost == 0 && profile->quality.throttled == 0 &&
           ran_ns > SECOND_NS / 10 && profile_total(profile).weight < ran_ns / 4 * 3;
}

static uint64_t cpu_time_of(const struct recording *recording, const struct profile *profile)
{
    const struct recording_source *source = &recording->source;
    bool samples_idle_time =
        source->target->kind == TARGET_CPUS && event_is_clock(&source->event->type);
    if (samples_idle_time || event_is_wait(profile_event(profile))) {
        return 0;
    }
    bool samples_tell = event_is_clock(&source->event->type) && profile->quality.lost == 0 &&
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
    /* A CPU's event stays off after that CPU has been offline, and is multiplexed with the events
     * of other profilers. */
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

static void add_notes(const struct recording_source *source, struct profile *profile)
{
    for (size_t i = 0; i < source->warnings->list.count; i++) {
        const char *cause = source->warnings->list.items[i].cause;
        profile_note(profile, "%c%s.", toupper((unsigned char)cause[0]), cause + 1);
    }
    if (source->event->attr.exclude_kernel) {
        profile_note(profile, "Time in the kernel is left out: shares are of user time.");
    } else if (event_is_clock(&source->event->type)) {
        profile_note(profile,
                     "%s cannot see code that runs with interrupts off: that time goes to the code "
                     "that turns them on again.",
                     source->event->type.name);
    }
    if (profile->quality.lost > 0) {
        profile_note(profile, "%s",
                     event_is_wait(profile_event(profile))
                         ? "Where records were lost, waits are missing or run together. A smaller "
                           "--stack-size, or --unwind fp, loses fewer."
                         : "Samples came faster than they were read. A lower -F, or a smaller "
                           "--stack-size, loses fewer.");
    }
    if (source->target->kind == TARGET_CPUS && !procfs_in_first_namespace("pid")) {
        profile_note(profile, "Threads outside this pid namespace have no names: they are under "
                              "[other namespace], and kernel threads under swapper.");
    }
    if (event_is_wait(profile_event(profile)) && !kernel_tells_preemption()) {
        profile_note(profile, "Before Linux 4.17, being preempted is not told from waiting.");
    }
    note_changed_cpus(source->cpu_rings, profile);
}

struct profile *recording_name(const struct recording *recording, struct error *err)
{
    const struct recording_source *source = &recording->source;
    const struct perf_event_attr *attr = &source->event->attr;
    if (tally_is_empty(&recording->tally)) {
        explain_no_samples(recording, err);
        return NULL;
    }
    struct profile *profile = stack_builder_name(source->builder, &recording->tally);
    profile->origin = recording->origin;
    profile->origin.title = profile_keep(profile, recording->origin.title);
    profile_set_event(profile, 0, source->event->type);
    profile->origin.cpu_time_ns = cpu_time_of(recording, profile);
    profile->quality.kernel =
        attr->exclude_kernel || attr->exclude_callchain_kernel ? ANSWER_NO : ANSWER_YES;
    for (size_t i = 0; i < recording->facts.count; i++) {
        const struct fact *fact = &recording->facts.items[i];
        facts_set(&profile->facts, fact->key, fact->value);
    }
    add_notes(source, profile);
    note_unsampled_time(recording, profile);
    return profile;
}
