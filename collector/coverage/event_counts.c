#include "collector/coverage/event_counts.h"

#include "collector/host/files.h"
#include "collector/perf/event_rate.h"
#include "model/base/span.h"

#include <inttypes.h>
#include <math.h>

static const double NOTABLE_SHARE = 0.02;

static void note_shortfall(const struct sampled_event *event, uint64_t count, bool lost_records,
                           struct value sampled, struct profile *profile)
{
    bool has_remainders = event->attr.sample_period > 1 &&
                          (double)sampled.weight < (1 - NOTABLE_SHARE) * (double)count;
    if (event_is_counted(event) && count > sampled.weight && (lost_records || has_remainders)) {
        profile_note(profile, "The kernel counted about %s of %s, and the samples stand for %s. %s",
                     grouped(count).digits, event->type.name, grouped(sampled.weight).digits,
                     lost_records ? "Those that were lost may have had other stacks."
                                  : "On each CPU, a thread's last few fall short of a period.");
    }
}

static void scale_to_longest(const struct event_list *events, const struct time_account *account,
                             struct profile *profile)
{
    double longest_ns = 0;
    for (size_t i = 0; i < events->count; i++) {
        longest_ns = fmax(longest_ns, (double)account->events[i].running_ns);
    }
    for (size_t i = 0; i < events->count; i++) {
        double share = (double)account->events[i].running_ns / longest_ns;
        if (!event_needs_counter(&events->items[i]) || !(share > 0 && share < 1 - NOTABLE_SHARE)) {
            continue;
        }
        struct event_column *column = &profile->rows.columns[i];
        column->total.weight = 0;
        for (size_t row = 0; row < column->values.count; row++) {
            uint64_t *weight = &column->values.items[row].weight;
            *weight = (uint64_t)round((double)*weight / share);
            column->total.weight += *weight;
        }
        profile_note(profile,
                     "%s had a counter for only %.0f%% as long as another event ran, so its counts "
                     "are scaled up, and are estimates.",
                     events->items[i].type.name, 100 * share);
    }
}

static bool is_prime(uint64_t number)
{
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) {
            return false;
        }
    }
    return true;
}

/* Every hundredth call of a loop that makes four is always the same one. */
static void note_lockstep(const struct sampled_event *event, struct profile *profile)
{
    uint64_t period = event->attr.sample_period;
    if (!event_is_counted(event) || period == 1) {
        return;
    }
    uint64_t prime = period < 11 ? 11 : period;
    while (!is_prime(prime)) {
        prime++;
    }
    if (prime != period) {
        profile_note(profile,
                     "A period of %s can fall in step with a loop, and then shares are far off. A "
                     "prime such as -c %" PRIu64 " seldom does.",
                     grouped(period).digits, prime);
    }
}

/* The ninth time in /proc/stat is that of guests. */
static bool has_run_guests(void)
{
    struct host_files files = {0};
    const char *stat = host_read_start(&files, "proc/stat");
    struct span times = span_of(stat ? stat : "");
    struct span word = span_take_word(&times);
    for (int column = 0; column < 9; column++) {
        word = span_take_word(&times);
    }
    uint64_t ticks = 0;
    span_to_number(word, &ticks);
    host_files_release(&files);
    return ticks > 0;
}

static void note_blind_spots(const struct sampled_event *event, struct profile *profile)
{
    if (event->attr.exclude_guest && event_needs_counter(event) && has_run_guests()) {
        profile_note(
            profile,
            "%s does not count in virtual machines. The time that a thread runs one has no "
            "samples, but is in its CPU time.",
            event->type.name);
    }
    if (event->uprobe) {
        profile_note(profile, "A uprobe does not see the calls that the compiler inlined.");
    }
    if (event->attr.precise_ip > 0) {
        profile_note(profile,
                     "%s is precise for user code only. Where a function had returned before the "
                     "interrupt came, its sample is under %s.",
                     event->type.name, MARKER_INCOMPLETE);
    } else if (event->most_precise && event_needs_counter(event)) {
        profile_note(profile, "This machine cannot sample %s precisely, so its samples skid.",
                     event->type.name);
    }
}

static bool in_same_modes(const struct sampled_event *one, const struct sampled_event *other)
{
    return one->attr.exclude_user == other->attr.exclude_user &&
           one->attr.exclude_kernel == other->attr.exclude_kernel;
}

void event_counts_describe(const struct event_list *events, const struct time_account *account,
                           struct profile *profile)
{
    size_t counted = events->count;
    for (size_t i = 0; i < events->count; i++) {
        const struct sampled_event *event = &events->items[i];
        struct value sampled = profile->rows.columns[i].total;
        profile_set_event(profile, i, event->type);
        note_blind_spots(event, profile);
        note_lockstep(event, profile);
        /* The CPU time is that of the first event's modes, and would be taken for this one's. */
        if (event_may_measure_time(&event->type) && !in_same_modes(event, &events->items[0])) {
            profile->origin.cpu_time_ns = 0;
        }
        if (event_may_measure_time(&event->type) && event_rates_may_burst(events)) {
            profile_note(profile, "%s includes the time that sampling the other events took.",
                         event->type.name);
        }
        if (account->mode != SAMPLING_FILTERED_CPUS) {
            note_shortfall(event, account->events[i].count, account->lost_records > 0, sampled,
                           profile);
        }
        counted = counted == events->count && sampled.samples > 0 ? i : counted;
    }
    scale_to_longest(events, account, profile);
    if (counted > 0 && counted < events->count) {
        profile_count_event(profile, counted);
    }
}
