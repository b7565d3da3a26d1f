#include "collector/perf_data/choice.h"

#include "model/text.h"

#include <stdio.h>
#include <string.h>

static struct event_title title_of_name(const char *name)
{
    static const char *const hybrid_pmus[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/"};
    struct event_title title;
    snprintf(title.text, sizeof title.text, "%s", name);
    for (size_t i = 0; i < COUNT_OF(hybrid_pmus); i++) {
        size_t length = strlen(hybrid_pmus[i]);
        const char *end = strrchr(name, '/');
        if (strncmp(name, hybrid_pmus[i], length) == 0 && end >= name + length) {
            snprintf(title.text, sizeof title.text, "%.*s%s%s",
                     (int)(end - name - (ptrdiff_t)length), name + length,
                     end[1] && end[1] != ':' ? ":" : "", end + 1);
        }
    }
    return title;
}

struct event_title event_title_of(const struct recorded_event *event)
{
    return title_of_name(event->name);
}

/* "cycles:ppp" and "cycles/freq=99/" as "cycles"; a tracepoint's colon stays. */
static struct event_title without_modifiers(struct event_title title)
{
    char *colon = strrchr(title.text, ':');
    if (colon && colon[1 + strspn(colon + 1, "ukhpPGHSDIWebR")] == '\0') {
        *colon = '\0';
    }
    char *terms = strchr(title.text, '/');
    if (terms && strchr(terms, '=') && strncmp(title.text, "cpu/", 4) != 0) {
        *terms = '\0';
    }
    return title;
}

static bool is_dummy(const struct recorded_event *event)
{
    return event->attributes.type == PERF_TYPE_SOFTWARE &&
           event->attributes.config == PERF_COUNT_SW_DUMMY;
}

/* 0 for an event that is not meant. */
static int rank(const struct recorded_event *event, const char *wanted)
{
    if (is_dummy(event)) {
        return 0;
    }
    struct event_title title = event_title_of(event);
    if (wanted && strcmp(title.text, title_of_name(wanted).text) == 0) {
        return 3;
    }
    if (wanted && strcmp(without_modifiers(title).text, wanted) != 0) {
        return 0;
    }
    return event->samples > 0 ? 2 : 1;
}

/* The titles of the events, once each: all, or those with samples but for one. */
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

static void describe(const struct recorded_event *event, struct profile *profile)
{
    const struct perf_event_attr *attributes = &event->attributes;
    struct origin *origin = &profile->origin;
    bool is_clock =
        attributes->type == PERF_TYPE_SOFTWARE && attributes->config <= PERF_COUNT_SW_TASK_CLOCK;
    origin->event = profile_keep(profile, without_modifiers(event_title_of(event)).text);
    origin->unit = is_clock ? "nanoseconds" : origin->event;
    if (attributes->freq && attributes->sample_freq <= UINT32_MAX) {
        origin->frequency = (uint32_t)attributes->sample_freq;
    }
    if (is_clock) {
        origin->cpu_time_ns = profile->weight;
    }
    bool hidden = attributes->exclude_kernel || attributes->exclude_callchain_kernel;
    profile->quality.kernel = hidden ? ANSWER_NO : ANSWER_YES;
    if (!(attributes->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))) {
        profile_note(profile,
                     "The recording has no stacks, only the sampled functions. Record with "
                     "`perf record -g` or `--call-graph dwarf`.");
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
