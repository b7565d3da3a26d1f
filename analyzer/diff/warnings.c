#include "analyzer/diff/warnings.h"

#include "analyzer/output/percent.h"
#include "analyzer/query/selection.h"
#include "model/event_name.h"

#include <math.h>
#include <stdlib.h>

/* A gap in the share of flawed samples, in points, that could pass for a change. */
static const double FLAWED_GAP = 2;

/* A day of one CPU at 1,000 Hz; or a tenth of a second, in nanoseconds or cycles. */
static const uint64_t MOST_LIKELY_SAMPLES = 100000000;

/* Each gives a sentence on how two profiles differ, or NULL. */

char *warning_of_events(const struct profile *one, const struct profile *other)
{
    const char *first = profile_event(one)->name;
    const char *second = profile_event(other)->name;
    if (event_is_wait(profile_event(one)) != event_is_wait(profile_event(other))) {
        return string_copy("The profiles differ in event: one is of time off a CPU and another is "
                           "not. Their shares are of different things.");
    }
    if (!*first || !*second ||
        span_equal(event_name_parse(span_of(first)).base, event_name_parse(span_of(second)).base)) {
        return NULL;
    }
    return string_format("The profiles differ in event: %s and %s. Their shares are of different "
                         "things.",
                         first, second);
}

static char *differ_in_kernel(const struct profile *one, const struct profile *other)
{
    if (!kernel_blindness(one) == !kernel_blindness(other)) {
        return NULL;
    }
    return string_copy("One profile has kernel stacks and another has none. Kernel functions are "
                       "not compared, and the shares of user functions move with the kernel's "
                       "time.");
}

static char *differ_in_scope(const struct profile *one, const struct profile *other)
{
    bool both_tell = *one->origin.title && *other->origin.title &&
                     profile_event(one)->frequency > 0 && profile_event(other)->frequency > 0;
    if (!both_tell || (one->origin.whole_cpus > 0) == (other->origin.whole_cpus > 0)) {
        return NULL;
    }
    return string_copy("One profile is of whole CPUs and another is of chosen processes. Their "
                       "shares are of different things.");
}

static double flagged_percent(const struct profile *profile, enum row_flag flag)
{
    double samples = (double)profile_total(profile).samples;
    return 100 * (double)profile_flagged(profile, flag).samples / fmax(1, samples);
}

static char *differ_in_flag(const struct profile *one, const struct profile *other,
                            enum row_flag flag, const char *flaw, const char *effect)
{
    double first = flagged_percent(one, flag);
    double second = flagged_percent(other, flag);
    if (!(one->quality.known_flags & other->quality.known_flags & flag) ||
        fabs(first - second) < FLAWED_GAP) {
        return NULL;
    }
    return string_format("The profiles differ in %s: %s and %s. %s", flaw,
                         percent_text(first).digits, percent_text(second).digits, effect);
}

static char *differ_in_cut_stacks(const struct profile *one, const struct profile *other)
{
    return differ_in_flag(one, other, ROW_INCOMPLETE, "incomplete stacks",
                          "Outer functions seem smaller where stacks are cut.");
}

static char *differ_in_names(const struct profile *one, const struct profile *other)
{
    return differ_in_flag(one, other, ROW_UNKNOWN, "samples with unknown frames",
                          "A function may seem to vanish where it only lost its name.");
}

static char *has_lower_bounds(const struct profile *one, const struct profile *other)
{
    if (!one->quality.lower_bounds && !other->quality.lower_bounds) {
        return NULL;
    }
    return string_copy("A graph left out its narrow frames. A function that is spread over many "
                       "callers may seem smaller there than it was.");
}

static bool counts_are_weights(const struct profile *profile)
{
    bool other_unit = profile_event(profile)->unit.kind != UNIT_SAMPLES;
    struct value total = profile_total(profile);
    return total.samples == total.weight && profile->rows.slice_ns == 0 &&
           (other_unit || total.samples > MOST_LIKELY_SAMPLES);
}

static char *has_no_samples(const struct profile *one, const struct profile *other)
{
    if (!counts_are_weights(one) && !counts_are_weights(other)) {
        return NULL;
    }
    return string_copy("A profile's counts seem to be periods, times or sizes, not samples. They "
                       "hide the sampling noise, so only repeats can tell what is significant.");
}

struct warnings warnings_find(const struct profile *const *profiles, size_t before_count,
                              size_t count)
{
    static char *(*const checks[])(const struct profile *, const struct profile *) = {
        warning_of_events, differ_in_kernel, differ_in_scope, differ_in_cut_stacks,
        differ_in_names,   has_lower_bounds, has_no_samples,
    };
    struct warnings warnings = {0};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        /* Across the sides first, then among repeats. */
        char *warning = checks[i](profiles[0], profiles[before_count]);
        for (size_t other = 1; other < count && !warning; other++) {
            warning = checks[i](profiles[0], profiles[other]);
        }
        if (warning) {
            ARRAY_PUSH(warnings, warning);
        }
    }
    return warnings;
}

void warnings_release(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        free(warnings->items[i]);
    }
    free(warnings->items);
}
