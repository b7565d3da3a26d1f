#include "collector/recording.h"

#include "collector/arch/supported/supported.h"
#include "collector/coverage/event_counts.h"
#include "collector/host/clock.h"
#include "collector/host/online_cpus.h"
#include "collector/perf/event_rate.h"
#include "model/host_facts.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

void recording_free(struct recording *recording)
{
    if (recording) {
        tally_release(&recording->tally);
        facts_release(&recording->facts);
        services_release(&recording->services);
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
            text_add_format(
                remedy, "%s%d",
                listed++
                    ? ","
                    : "\nIf its children do the work, add --children, or name them too: --pid ",
                children.ids.items[i]);
        }
    }
    id_list_release(&children);
}

bool recording_was_idle(const struct recording *recording)
{
    double used_ns = recording->coverage.used_ns;
    return !coverage_falls_short(&recording->coverage) && used_ns < 30 * MILLISECOND_NS &&
           used_ns < 0.05 * (double)recording->origin.duration_ns;
}

static void explain_no_occurrences(const struct recording *recording, struct text *remedy,
                                   struct error *err)
{
    const struct sampled_event *event = recording->source.event;
    bool is_exact = event->attr.sample_period == 1;
    error_set(err, "no samples in %.2f s: %s caused %s %s",
              (double)recording->origin.duration_ns / 1e9, recording->origin.title,
              is_exact ? "no" : "too few", event->type.name);
    text_add_format(remedy, "Put it under load, or sample for longer%s.%s",
                    is_exact ? "" : " or with a smaller --period",
                    event->uprobe ? " A uprobe sees only calls into that very file, and none that "
                                    "the compiler inlined."
                                  : "");
    suggest_children(recording->source.target, remedy);
}

static void explain_no_samples(const struct recording *recording, struct error *err)
{
    const struct recording_source *source = &recording->source;
    const struct sampled_event *event = source->event;
    const struct origin *origin = &recording->origin;
    double seconds = (double)origin->duration_ns / 1e9;
    if (event_is_wall(&event->type)) {
        error_set(err, "no samples: %s had no thread in %.2f s", origin->title, seconds);
        return;
    }
    if (event_is_wait(&event->type)) {
        error_set(err, "no samples: %s never left the CPU in %.2f s", origin->title, seconds);
        error_remedy(err, "Record without --off-cpu to see what it runs.");
        return;
    }
    struct text remedy = {0};
    if (event_is_counted(event) && !coverage_falls_short(&recording->coverage)) {
        explain_no_occurrences(recording, &remedy, err);
    } else if (coverage_falls_short(&recording->coverage)) {
        error_set(err, "no samples in %.2f s, though %s or its descendants were busy", seconds,
                  origin->title);
        coverage_describe(&recording->coverage, &remedy);
    } else {
        if (recording_was_idle(recording)) {
            error_set(err, "no samples in %.2f s: %s was idle", seconds, origin->title);
        } else {
            error_set(err, "no samples in %.2f s: %s used %.3f s of CPU time%s", seconds,
                      origin->title, recording->coverage.used_ns / 1e9,
                      event->attr.exclude_kernel ? ", perhaps only in the kernel" : "");
        }
        text_add_string(&remedy, "Put it under load, sample for longer or at a higher -F, or see "
                                 "where it waits with --off-cpu.");
        if (!event_is_clock(&event->type)) {
            text_add_format(&remedy, "\nIf it was busy, it caused no %s: try --event cpu-clock.",
                            event->type.name);
        }
        suggest_children(source->target, &remedy);
    }
    error_remedy(err, "%s", text_string(&remedy));
    text_release(&remedy);
}

/* The kernel's account, where that is of the same time as the samples; otherwise what the samples
 * add up to, or 0. */
static uint64_t cpu_time_of(const struct recording *recording, const struct profile *profile)
{
    const struct sampled_event *event = recording->source.event;
    const struct coverage *coverage = &recording->coverage;
    bool is_clock = event_is_clock(&event->type);
    if (event_is_wait(&event->type) ||
        (is_clock && recording->account.mode == SAMPLING_WHOLE_CPUS)) {
        return 0;
    }
    double privileged_ns = coverage->gaps_ns[GAP_PRIVILEGED];
    if (!event->attr.exclude_kernel && !event->attr.exclude_user) {
        return (uint64_t)(coverage->used_ns + (is_clock ? privileged_ns : 0));
    }
    /* The kernel splits its account into modes only roughly, but cycles have no better measure. */
    struct cpu_time used = recording->account.used[LEDGER_SAMPLED];
    if (event->type.kind == EVENT_CYCLES && used.total > 0) {
        double user = fmin(1, (double)used.user / (double)used.total);
        return (uint64_t)(coverage->used_ns * (event->attr.exclude_kernel ? user : 1 - user));
    }
    double missing_ns = privileged_ns + coverage->gaps_ns[GAP_LOST] +
                        coverage->gaps_ns[GAP_THROTTLED] + coverage->gaps_ns[GAP_SHORT_THREADS];
    return is_clock ? profile_total(profile).weight + (uint64_t)missing_ns : 0;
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
    if (coverage_falls_short(&recording->coverage)) {
        struct text note = {0};
        coverage_describe(&recording->coverage, &note);
        profile_note(profile, "%s", text_string(&note));
        text_release(&note);
    }
    /* A CPU's event stays off after that CPU has been offline, and is multiplexed with the events
     * of other profilers. */
    double possible_ns = (double)recording->origin.duration_ns * recording->origin.whole_cpus;
    double missing_ns = possible_ns - (double)recording->account.running_ns;
    if (missing_ns > 0.05 * possible_ns && missing_ns > 0.1 * SECOND_NS) {
        profile_note(profile,
                     "Only %.0f%% of the CPUs' time was sampled: one went offline, or the counter "
                     "was shared with another profiler.",
                     100 * (double)recording->account.running_ns / possible_ns);
    }
}

static void note_lost_records(const struct recording *recording, struct profile *profile)
{
    uint64_t others = recording->account.lost_records - profile->quality.lost;
    if (event_is_wait(profile_event(profile)) && recording->account.lost_records > 0) {
        profile_note(profile, "Where records were lost, waits are missing or run together. A "
                              "smaller --stack-size, or --unwind fp, loses fewer.");
        return;
    }
    if (profile->quality.lost > 0) {
        profile_note(profile,
                     "Samples came faster than they were read. A %s, or a smaller "
                     "--stack-size, loses fewer.",
                     event_rates_may_burst(recording->source.events) ? "larger --period"
                                                                     : "lower -F");
    }
    if (profile->quality.lost > 0 &&
        recording->account.live_threads + recording->account.exits >= CROWD_OF_THREADS &&
        geteuid() != 0) {
        profile_note(profile, "So many threads may have kept the profiler from a CPU. As root, it "
                              "goes before them.");
    }
    if (others > profile->quality.lost / 20) {
        profile_note(profile,
                     "The kernel dropped about %s other records, such as those of new mappings and "
                     "threads, so some names may be missing or out of date.",
                     grouped(others).digits);
    }
}

/* A recording ends with its command, even if that only started a daemon. */
static void note_survivors(const struct survivors *survivors, struct profile *profile)
{
    if (survivors->count > 0) {
        profile_note(profile,
                     "The command exited while %zu of its child processes still ran, %s %s (pid "
                     "%d). The recording ended there, and their later time is missing. Keep the "
                     "command in the foreground, or use --pid or --cgroup.",
                     survivors->count, survivors->count > 1 ? "such as" : "namely",
                     survivors->first.name, survivors->first.pid);
    }
}

static bool kernel_tells_preemption(void)
{
    struct utsname system;
    return uname(&system) != 0 || strverscmp(system.release, "4.17") >= 0;
}

static bool is_masked_with_interrupts(const struct event *event, const struct facts *facts)
{
    const char *needed = arch_of_host()->pmu_nmi_option;
    const char *options = facts_get(facts, FACT_BOOT_OPTIONS);
    bool pmu_is_masked = needed && !(options && strstr(options, needed));
    return event_is_clock(event) ||
           (pmu_is_masked && (event->kind == EVENT_CYCLES || event->kind == EVENT_INSTRUCTIONS));
}

static void add_notes(const struct recording_source *source, struct profile *profile)
{
    for (size_t i = 0; i < source->warnings->list.count; i++) {
        const char *cause = source->warnings->list.items[i].cause;
        profile_note(profile, "%c%s.", toupper((unsigned char)cause[0]), cause + 1);
    }
    if (!event_list_in_kernel(source->events)) {
        profile_note(profile, "Time in the kernel is left out: shares are of user time.");
    } else if (is_masked_with_interrupts(&source->event->type, &profile->facts)) {
        profile_note(profile,
                     "%s cannot see code that runs with interrupts off: that time goes to the code "
                     "that turns them on again.",
                     source->event->type.name);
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

static bool has_kernel_stacks(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        if (!events->items[i].attr.exclude_callchain_kernel) {
            return true;
        }
    }
    return false;
}

struct profile *recording_name(const struct recording *recording, struct error *err)
{
    const struct recording_source *source = &recording->source;
    if (tally_is_empty(&recording->tally)) {
        explain_no_samples(recording, err);
        return NULL;
    }
    struct profile *profile = stack_builder_name(source->builder, &recording->tally);
    profile->origin = recording->origin;
    profile->origin.title = profile_keep(profile, recording->origin.title);
    profile->origin.cpu_time_ns = cpu_time_of(recording, profile);
    if (event_is_wait(&source->event->type)) {
        profile_set_event(profile, 0, source->event->type);
        wait_account_describe(&recording->waits, profile);
    } else {
        event_counts_describe(source->events, &recording->account, profile);
    }
    profile->quality.kernel = has_kernel_stacks(source->events) ? ANSWER_YES : ANSWER_NO;
    facts_set_all(&profile->facts, &recording->facts);
    add_notes(source, profile);
    note_lost_records(recording, profile);
    note_unsampled_time(recording, profile);
    note_survivors(&recording->survivors, profile);
    return profile;
}
