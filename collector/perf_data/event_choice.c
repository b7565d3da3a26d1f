#include "collector/perf_data/event_choice.h"

#include "collector/perf/event.h"
#include "model/base/text.h"
#include "model/event_name.h"

#include <stdio.h>
#include <string.h>

static struct event_title title_of_name(const char *spelling)
{
    struct event_name name = event_name_parse(span_of(spelling));
    struct event_title title;
    snprintf(title.text, sizeof title.text, "%.*s%s%.*s", (int)name.base.length, name.base.bytes,
             name.modifiers.length > 0 ? ":" : "", (int)name.modifiers.length,
             name.modifiers.bytes);
    return title;
}

static struct event_title event_title_of(const struct recorded_event *event)
{
    return title_of_name(event->name);
}

/* "cycles:ppp" and "cycles/freq=99/" as "cycles". */
static const char *keep_plain_name(const struct recorded_event *event, struct profile *profile)
{
    struct span base = event_name_parse(span_of(event->name)).base;
    const char *terms = span_find(base, "/");
    if (terms && span_find(base, "=") && !span_starts(base, "cpu/")) {
        base = span_between(base.bytes, terms);
    }
    return profile_string(profile, profile_intern(profile, base.bytes, base.length));
}

static bool is_dummy(const struct recorded_event *event)
{
    return event->attributes.type == PERF_TYPE_SOFTWARE &&
           event->attributes.config == PERF_COUNT_SW_DUMMY;
}

/* How well the event fits `wanted`: higher is better, and 0 is no match. */
static int rank(const struct recorded_event *event, const char *wanted)
{
    if (is_dummy(event) || (wanted && !event_name_matches(wanted, span_of(event->name)))) {
        return 0;
    }
    if (wanted && strcmp(event_title_of(event).text, title_of_name(wanted).text) == 0) {
        return 3;
    }
    return event->samples > 0 ? 2 : 1;
}

bool event_counts(const struct recorded_event *event, const char *wanted,
                  const struct event_title *chosen)
{
    return rank(event, wanted) > 0 && strcmp(event_title_of(event).text, chosen->text) == 0;
}

/* Lists each title once. With `sampled_but`, lists only the other events that have samples. */
static void list_events(const struct perf_header *header, const struct event_title *sampled_but,
                        struct text *list)
{
    struct string_set seen = {0};
    for (size_t i = 0; i < header->events.count; i++) {
        const struct recorded_event *event = &header->events.items[i];
        struct event_title title = event_title_of(event);
        uint32_t number;
        if (is_dummy(event) || string_set_find(&seen, title.text, strlen(title.text), &number) ||
            (sampled_but && (event->samples == 0 || strcmp(title.text, sampled_but->text) == 0))) {
            continue;
        }
        string_set_add(&seen, title.text, strlen(title.text));
        text_add_format(list, "%s%s", list->length ? ", " : "", title.text);
    }
    string_set_release(&seen);
}

bool event_choose(const struct perf_header *header, const char *wanted, struct event_title *chosen,
                  struct error *err)
{
    int best = 0;
    for (size_t i = 0; i < header->events.count; i++) {
        int own = rank(&header->events.items[i], wanted);
        if (own > best) {
            best = own;
            *chosen = event_title_of(&header->events.items[i]);
        }
    }
    if (best > 0) {
        return true;
    }
    if (!wanted) {
        return error_set(err, "the perf.data holds no samples");
    }
    struct text list = {0};
    list_events(header, NULL, &list);
    error_set(err, "the recording has no event named %s", wanted);
    error_remedy(err, "It has: %s.", text_string(&list));
    text_release(&list);
    return false;
}

bool event_lacks_user_frames(const struct recorded_event *event)
{
    return event->attributes.exclude_callchain_user &&
           (event->attributes.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) ==
               PERF_SAMPLE_CALLCHAIN;
}

static void describe(const struct recorded_event *event, struct profile *profile)
{
    const struct perf_event_attr *attributes = &event->attributes;
    struct event *type = &profile->events[0];
    type->name = keep_plain_name(event, profile);
    type->kind = event_kind_of_attr(attributes, type->name);
    type->unit = unit_named(event_is_clock(type) ? "nanoseconds" : type->name);
    if (attributes->freq && attributes->sample_freq <= UINT32_MAX) {
        type->frequency = (uint32_t)attributes->sample_freq;
    }
    if (event_is_clock(type)) {
        profile->origin.cpu_time_ns = profile_total(profile).weight;
    }
    bool hidden = attributes->exclude_kernel || attributes->exclude_callchain_kernel;
    profile->quality.kernel = hidden ? ANSWER_NO : ANSWER_YES;
    if (!(attributes->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))) {
        profile_note(profile,
                     "The recording has no stacks, only the sampled functions. Record with "
                     "`perf record -g` or `--call-graph dwarf`.");
    } else if (event_lacks_user_frames(event)) {
        profile_note(profile, "The recording has the kernel's call chains only, so the stacks of "
                              "programs are incomplete. Record with plain `perf record -g` or "
                              "`--call-graph dwarf`.");
    }
}

void event_describe(const struct perf_header *header, const struct event_title *chosen,
                    bool by_default, struct profile *profile)
{
    for (size_t i = 0; i < header->events.count; i++) {
        if (strcmp(event_title_of(&header->events.items[i]).text, chosen->text) == 0) {
            describe(&header->events.items[i], profile);
            break;
        }
    }
    struct text others = {0};
    list_events(header, chosen, &others);
    if (by_default && others.length > 0) {
        profile_note(profile,
                     "Only the samples of %s count. Choose another event with --event: %s.",
                     chosen->text, others.bytes);
    }
    text_release(&others);
}
