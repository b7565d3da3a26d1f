#include "analyzer/transform/merge.h"

#include "analyzer/transform/row_copy.h"

#include <string.h>

static bool names_event(const struct profile *profile)
{
    return profile_event(profile)->kind != EVENT_UNKNOWN;
}

static const char *event_in_words(const struct profile *profile)
{
    if (event_is_wait(profile_event(profile))) {
        return "time off the CPU";
    }
    return names_event(profile) ? profile_event(profile)->name : "an event that it does not name";
}

static bool reconcile_events(struct profile *merged, const struct merge_input *inputs, size_t count,
                             bool any_events, struct error *err)
{
    const struct merge_input *named = inputs;
    while (named < inputs + count - 1 && !names_event(named->profile)) {
        named++;
    }
    for (const struct merge_input *input = inputs; input < inputs + count; input++) {
        if (event_same(profile_event(named->profile), profile_event(input->profile))) {
            continue;
        }
        /* An input that names no event, such as folded stacks, is accepted beside any event but
         * off-CPU time. */
        bool differs = names_event(input->profile) || event_is_wait(profile_event(named->profile));
        if (differs && !any_events) {
            error_set(err, "cannot add up different events: %s has %s, and %s has %s", named->name,
                      event_in_words(named->profile), input->name, event_in_words(input->profile));
            return error_remedy(err, "Set them side by side with `profile report`, or add their "
                                     "samples all the same with --weight samples.");
        }
        profile_note(merged, "Samples of %s were added to samples of %s.",
                     event_in_words(named->profile), event_in_words(input->profile));
        merged->events[0].name = "";
        merged->events[0].kind = EVENT_UNKNOWN;
    }
    return true;
}

/* Weights of different units cannot be added. */
static void reconcile_units(struct profile *merged, const struct merge_input *inputs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const char *unit = profile_event(inputs[i].profile)->unit.name;
        if (strcmp(unit, profile_event(merged)->unit.name) != 0) {
            profile_note(merged,
                         "The inputs have different units (%s, %s), so their samples were "
                         "added, and not their weights.",
                         profile_event(merged)->unit.name, unit);
            merged->events[0].unit = unit_named("samples");
            return;
        }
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

static bool all_have_times(const struct merge_input *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct profile *profile = inputs[i].profile;
        if (profile->rows.slice_ns == 0 || profile->origin.duration_ns == 0) {
            return false;
        }
    }
    return true;
}

/* In time, the inputs follow each other, as the numbered profiles of one recording do. */
static bool add_rows(struct profile *merged, const struct merge_input *inputs, size_t count,
                     struct error *err)
{
    bool timed = all_have_times(inputs, count);
    merged->rows.slice_ns = 0;
    for (size_t i = 0; timed && i < count; i++) {
        uint64_t slice_ns = inputs[i].profile->rows.slice_ns;
        merged->rows.slice_ns = slice_ns > merged->rows.slice_ns ? slice_ns : merged->rows.slice_ns;
    }
    uint64_t start_ns = 0;
    bool added = true;
    for (const struct merge_input *input = inputs; added && input < inputs + count; input++) {
        const struct profile *profile = input->profile;
        struct row_copier *copier = row_copier_new(merged, profile);
        for (size_t i = 0; added && i < profile->rows.count; i++) {
            uint64_t elapsed_ns = start_ns + profile->rows.items[i].slice * profile->rows.slice_ns;
            uint32_t slice = timed ? row_table_slice(&merged->rows, elapsed_ns) : 0;
            added = row_copier_add(copier, i, slice, err) || error_prefix(err, "%s", input->name);
        }
        row_copier_free(copier);
        start_ns += profile->origin.duration_ns;
    }
    return added;
}

/* A note that is not true of every input names the one that it is about. */
static void merge_notes(struct profile *merged, const struct merge_input *inputs, size_t count)
{
    merged->notes.count = 0;
    for (const struct merge_input *input = inputs; input < inputs + count; input++) {
        for (size_t i = 0; i < input->profile->notes.count; i++) {
            const char *note = input->profile->notes.items[i];
            bool shared = true;
            for (size_t other = 0; shared && other < count; other++) {
                shared = profile_has_note(inputs[other].profile, note);
            }
            profile_note(merged, "%s%s%s", shared ? "" : input->name, shared ? "" : ": ", note);
        }
    }
}

struct profile *merge_profiles(const struct merge_input *inputs, size_t count, bool any_events,
                               struct error *err)
{
    struct profile *merged = profile_new_like(inputs[0].profile);
    merge_notes(merged, inputs, count);
    for (size_t i = 1; i < count; i++) {
        merge_events(merged, inputs[i].profile);
        merge_origin(&merged->origin, &inputs[i].profile->origin);
        merge_quality(merged, &inputs[i].profile->quality);
        keep_shared_facts(merged, inputs[i].profile);
    }
    bool reconciled = reconcile_events(merged, inputs, count, any_events, err);
    reconcile_units(merged, inputs, count);
    if (!reconciled || !add_rows(merged, inputs, count, err)) {
        profile_free(merged);
        return NULL;
    }
    return merged;
}
