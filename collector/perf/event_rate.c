#include "collector/perf/event_rate.h"

#include "collector/host/clock.h"
#include "collector/host/procfs.h"

enum {
    DEFAULT_FREQUENCY = 999,
    SHORTEST_CLOCK_PERIOD_NS = 10000,
    /* On a busy CPU, roughly. */
    SWITCHES_A_SECOND = 20 * 1000,
    KERNEL_EVENTS_A_SECOND = 1000 * 1000,
    COUNTS_A_SECOND = 2000 * 1000 * 1000,
    BURST_OF_WAITS = 64,
    BURST_OF_COUNTED = 1024,
};

static bool choose_frequency(const struct record_options *options, uint32_t *frequency,
                             struct warnings *warnings, struct error *err)
{
    long cap = procfs_kernel_setting("perf_event_max_sample_rate", INT32_MAX);
    *frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
    if (*frequency <= cap) {
        return true;
    }
    error_set(err, "cannot sample at %u Hz: kernel.perf_event_max_sample_rate is %ld", *frequency,
              cap);
    error_remedy(err, "%s %ld. For more: sudo sysctl kernel.perf_event_max_sample_rate=%u",
                 options->frequency ? "Use -F" : "Sampling at", cap, *frequency);
    if (options->frequency) {
        return false;
    }
    ARRAY_PUSH(warnings->list, *err);
    *frequency = (uint32_t)cap;
    return true;
}

bool event_rate_set_period(struct sampled_event *event, uint64_t period, struct error *err)
{
    event->attr.freq = 0;
    event->attr.sample_period = period;
    if (!event_is_clock(&event->type)) {
        return true;
    }
    event->type.frequency = (uint32_t)((SECOND_NS + period / 2) / period);
    if (period < SHORTEST_CLOCK_PERIOD_NS) {
        error_set(err, "the period of %s is in nanoseconds, and at least %d", event->type.name,
                  SHORTEST_CLOCK_PERIOD_NS);
        return error_remedy(err, "--period applies to every event. Without it, tracepoints and "
                                 "probes are exact, and the others go by --frequency.");
    }
    return true;
}

static bool are_all_tracepoints(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        if (events->items[i].attr.type != PERF_TYPE_TRACEPOINT) {
            return false;
        }
    }
    return true;
}

bool event_rates_choose(struct event_list *events, const struct record_options *options,
                        struct warnings *warnings, struct error *err)
{
    bool exact_tracepoints = !options->frequency || !are_all_tracepoints(events);
    uint32_t frequency = 0;
    for (size_t i = 0; i < events->count; i++) {
        struct sampled_event *event = &events->items[i];
        bool is_exact = event->attr.type == PERF_TYPE_TRACEPOINT && exact_tracepoints;
        uint64_t period = event_is_wait(&event->type) ? 1
                          : options->period           ? options->period
                                                      : is_exact;
        if (period > 0) {
            if (!event_rate_set_period(event, period, err)) {
                return false;
            }
            continue;
        }
        if (frequency == 0 && !choose_frequency(options, &frequency, warnings, err)) {
            return false;
        }
        event->attr.freq = 1;
        event->attr.sample_freq = event->type.frequency = frequency;
    }
    return true;
}

void event_rates_describe(const struct event_list *events, struct text *text)
{
    for (size_t i = 0; i < events->count; i++) {
        const struct sampled_event *event = &events->items[i];
        text_add_string(text, i == 0 ? "" : i + 1 < events->count ? ", " : " and ");
        if (event->type.frequency > 0) {
            text_add_format(text, "%s at %u Hz", event->type.name, event->type.frequency);
        } else if (event->attr.sample_period == 1) {
            text_add_format(text, "every %s", event->type.name);
        } else {
            text_add_format(text, "%s once in %s", event->type.name,
                            grouped(event->attr.sample_period).digits);
        }
    }
}

uint64_t event_rates_expected(const struct event_list *events)
{
    uint64_t rate = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct sampled_event *event = &events->items[i];
        uint64_t occurrences = event_is_wait(&event->type)  ? SWITCHES_A_SECOND
                               : event_needs_counter(event) ? COUNTS_A_SECOND
                                                            : KERNEL_EVENTS_A_SECOND;
        rate += event_is_wait(&event->type) ? occurrences
                : event->type.frequency     ? event->type.frequency
                                            : occurrences / event->attr.sample_period;
    }
    return rate;
}

size_t event_rates_burst(const struct event_list *events)
{
    bool waits = false;
    for (size_t i = 0; i < events->count; i++) {
        waits |= event_is_wait(&events->items[i].type);
    }
    return event_rates_may_burst(events) ? BURST_OF_COUNTED : waits ? BURST_OF_WAITS : 1;
}

bool event_rates_may_burst(const struct event_list *events)
{
    for (size_t i = 0; i < events->count; i++) {
        if (event_is_counted(&events->items[i])) {
            return true;
        }
    }
    return false;
}
