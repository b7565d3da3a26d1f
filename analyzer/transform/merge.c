#include "analyzer/transform/merge.h"

#include "analyzer/transform/merged_notes.h"
#include "analyzer/transform/row_copy.h"

#include <stdlib.h>
#include <string.h>

struct merger {
    bool any_events;
    struct profile *sum; /* its notes are those about the merge itself */
    struct merged_notes notes;

    /* What the inputs' events are checked against: the first that has a name, else the first. */
    struct profile *reference; /* without rows */
    char *reference_name;
    const char *first_unit; /* kept in `reference` */
    bool units_differ;
    bool lacks_log; /* one of the inputs did, so the sum has none */
};

static bool names_event(const struct profile *profile)
{
    return profile_event(profile)->kind != EVENT_UNKNOWN;
}

static const char *event_in_words(const struct profile *profile)
{
    if (event_is_wait(profile_event(profile))) {
        return event_is_wall(profile_event(profile)) ? "wall time" : "time off the CPU";
    }
    return names_event(profile) ? profile_event(profile)->name : "an event that it does not name";
}

/* `named` names its event, if either does. */
static bool reconcile_pair(struct merger *merger, struct merge_input named,
                           struct merge_input other, struct error *err)
{
    if (event_same(profile_event(named.profile), profile_event(other.profile))) {
        return true;
    }
    /* An input that names no event, such as folded stacks, is accepted beside any event but
     * off-CPU time. */
    bool differs = names_event(other.profile) || event_is_wait(profile_event(named.profile));
    if (differs && !merger->any_events) {
        error_set(err, "cannot add up different events: %s has %s, and %s has %s", named.name,
                  event_in_words(named.profile), other.name, event_in_words(other.profile));
        return error_remedy(err, "Set them side by side with `profile report`, or add their "
                                 "samples all the same with --weight samples.");
    }
    profile_note(merger->sum, "Samples of %s were added to samples of %s.",
                 event_in_words(named.profile), event_in_words(other.profile));
    merger->sum->events[0].name = "";
    merger->sum->events[0].kind = EVENT_UNKNOWN;
    return true;
}

static void set_reference(struct merger *merger, struct merge_input input)
{
    profile_set_event(merger->reference, 0, *profile_event(input.profile));
    free(merger->reference_name);
    merger->reference_name = string_copy(input.name);
}

static bool reconcile_events(struct merger *merger, struct merge_input input, struct error *err)
{
    struct merge_input reference = {merger->reference_name, merger->reference};
    if (names_event(merger->reference) || !names_event(input.profile)) {
        return reconcile_pair(merger, reference, input, err);
    }
    bool reconciled = reconcile_pair(merger, input, reference, err);
    set_reference(merger, input);
    return reconciled;
}

/* Weights of different units cannot be added. */
static void reconcile_units(struct merger *merger, const struct profile *input)
{
    const char *unit = profile_event(input)->unit.name;
    if (!merger->units_differ && strcmp(unit, merger->first_unit) != 0) {
        profile_note(merger->sum,
                     "The inputs have different units (%s, %s), so their samples were "
                     "added, and not their weights.",
                     merger->first_unit, unit);
        merger->sum->events[0].unit = unit_named("samples");
        merger->units_differ = true;
    }
}

static bool has_same_further_events(const struct profile *one, const struct profile *other)
{
    bool same = one->event_count == other->event_count;
    for (size_t i = 1; same && i < one->event_count; i++) {
        same = event_same(&one->events[i], &other->events[i]) &&
               strcmp(one->events[i].unit.name, other->events[i].unit.name) == 0;
    }
    return same;
}

/* The events after the counted one are kept only if every input has the same. */
static void merge_events(struct profile *merged, const struct profile *other)
{
    if (!has_same_further_events(merged, other)) {
        profile_note(
            merged, "The inputs differ in their further events, so only the counted one was kept.");
        merged->event_count = 1;
    }
    for (size_t i = 0; i < merged->event_count; i++) {
        struct event *event = &merged->events[i];
        event->frequency = event->frequency == other->events[i].frequency ? event->frequency : 0;
    }
}

static uint64_t sum_if_known(uint64_t one, uint64_t other)
{
    return one && other && one + other > one ? one + other : 0;
}

static void merge_quality(struct profile *merged, const struct quality *other)
{
    struct quality *quality = &merged->quality;
    quality->knows_lost &= other->knows_lost;
    quality->lost += other->lost;
    quality->throttled += other->throttled;
    quality->known_flags &= other->known_flags;
    quality->lower_bounds |= other->lower_bounds;
    if (other->estimated_below_ns > quality->estimated_below_ns) {
        quality->estimated_below_ns = other->estimated_below_ns;
    }
    if (quality->kernel != other->kernel) {
        if (quality->kernel != ANSWER_UNKNOWN && other->kernel != ANSWER_UNKNOWN) {
            profile_note(merged, "Only some of the inputs have kernel stacks.");
        }
        quality->kernel = ANSWER_UNKNOWN;
    }
}

static void merge_origin(struct origin *origin, const struct origin *other)
{
    origin->title = strcmp(origin->title, other->title) == 0 ? origin->title : "";
    origin->whole_cpus = origin->whole_cpus == other->whole_cpus ? origin->whole_cpus : 0;
    if (other->start_unix_ns < origin->start_unix_ns) {
        origin->start_unix_ns = other->start_unix_ns;
    }
    origin->duration_ns = sum_if_known(origin->duration_ns, other->duration_ns);
    origin->cpu_time_ns = sum_if_known(origin->cpu_time_ns, other->cpu_time_ns);
}

static void keep_shared_facts(struct profile *merged, const struct profile *other)
{
    size_t kept = 0;
    for (size_t i = 0; i < merged->facts.count; i++) {
        struct fact fact = merged->facts.items[i];
        const char *value = facts_get(&other->facts, fact.key);
        if (value && strcmp(value, fact.value) == 0) {
            merged->facts.items[kept++] = fact;
        }
    }
    merged->facts.count = kept;
}

static bool has_times(const struct profile *profile)
{
    return profile->rows.slice_ns > 0 && profile->origin.duration_ns > 0;
}

/* In time, the inputs follow each other, as the numbered profiles of one recording do. */
static bool add_rows(struct profile *sum, const struct profile *input, uint64_t start_ns,
                     bool with_log, struct error *err)
{
    bool timed = sum->rows.slice_ns > 0;
    if (timed) {
        /* Asking for the input's last slice makes ours as long as its own. */
        row_table_slice(&sum->rows, (SLICE_LIMIT - 1) * input->rows.slice_ns);
    }
    struct row_copier *copier = row_copier_new(sum, input);
    bool added = true;
    for (size_t i = 0; added && i < input->rows.count; i++) {
        uint64_t elapsed_ns = start_ns + input->rows.items[i].slice * input->rows.slice_ns;
        uint32_t slice = timed ? row_table_slice(&sum->rows, elapsed_ns) : 0;
        added = row_copier_add(copier, i, slice, err) && profile_check_size(sum, err);
    }
    for (size_t i = 0; timed && with_log && i < input->log.entries.count; i++) {
        struct log_entry entry = input->log.entries.items[i];
        entry.time_ns += start_ns / SAMPLE_TICK_NS * SAMPLE_TICK_NS;
        row_copier_log(copier, entry);
    }
    for (size_t i = 0; i < input->lines.count; i++) {
        row_copier_line(copier, input->lines.items[i]);
    }
    row_copier_free(copier);
    return added;
}

/* Copies the sum, so that its rows lose the times, weights or events that it no longer has. */
static bool recopy_sum(struct merger *merger, struct error *err)
{
    struct profile *old = merger->sum;
    merger->sum = profile_new_like(old);
    bool copied = add_rows(merger->sum, old, 0, true, err);
    profile_free(old);
    return copied;
}

static void start_sum(struct merger *merger, struct merge_input first)
{
    merger->sum = profile_new_like(first.profile);
    merger->sum->notes.count = 0;
    merger->sum->rows.slice_ns = has_times(first.profile) ? first.profile->rows.slice_ns : 0;
    merger->reference = profile_new();
    set_reference(merger, first);
    merger->first_unit = profile_event(merger->reference)->unit.name;
}

/* Leaves of the sum's description what is true of the input too. */
static bool reconcile(struct merger *merger, struct merge_input input, struct error *err)
{
    struct profile *sum = merger->sum;
    size_t event_count = sum->event_count;
    bool units_differed = merger->units_differ;
    bool loses_times = sum->rows.slice_ns > 0 && !has_times(input.profile);
    merge_events(sum, input.profile);
    merge_origin(&sum->origin, &input.profile->origin);
    merge_quality(sum, &input.profile->quality);
    keep_shared_facts(sum, input.profile);
    if (!reconcile_events(merger, input, err)) {
        return false;
    }
    reconcile_units(merger, input.profile);
    sum->rows.slice_ns = loses_times ? 0 : sum->rows.slice_ns;
    bool rows_hold =
        !loses_times && event_count == sum->event_count && units_differed == merger->units_differ;
    return rows_hold || recopy_sum(merger, err);
}

struct merger *merger_new(bool any_events)
{
    struct merger *merger = memory_new(1, sizeof *merger);
    merger->any_events = any_events;
    return merger;
}

bool merger_add(struct merger *merger, const char *name, const struct profile *input,
                struct error *err)
{
    uint64_t start_ns = merger->sum ? merger->sum->origin.duration_ns : 0;
    if (!merger->sum) {
        start_sum(merger, (struct merge_input){name, input});
    } else if (!reconcile(merger, (struct merge_input){name, input}, err)) {
        return false;
    }
    merged_notes_gather(&merger->notes, name, input);
    if (input->rows.count > 0 && input->log.entries.count == 0) {
        merger->lacks_log = true;
        time_log_release(&merger->sum->log);
    }
    return add_rows(merger->sum, input, start_ns, !merger->lacks_log, err) ||
           error_prefix(err, "%s", name);
}

struct profile *merger_finish(struct merger *merger)
{
    struct profile *sum = merger->sum;
    merger->sum = NULL;
    if (!sum) {
        return NULL;
    }
    time_log_sort(&sum->log);
    merged_notes_tell(&merger->notes, sum);
    return sum;
}

void merger_free(struct merger *merger)
{
    if (!merger) {
        return;
    }
    profile_free(merger->sum);
    profile_free(merger->reference);
    merged_notes_release(&merger->notes);
    free(merger->reference_name);
    free(merger);
}

struct profile *merge_profiles(const struct merge_input *inputs, size_t count, bool any_events,
                               struct error *err)
{
    struct merger *merger = merger_new(any_events);
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        added = merger_add(merger, inputs[i].name, inputs[i].profile, err);
    }
    struct profile *merged = added ? merger_finish(merger) : NULL;
    merger_free(merger);
    return merged;
}
