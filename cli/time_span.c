#include "cli/time_span.h"

#include "analyzer/output/provenance.h"
#include "analyzer/transform/time_range.h"
#include "cli/time_words.h"
#include "collector/host/clock.h"

enum span_end {
    SINCE,
    UNTIL
};

/* Counts the spans, and gives the words of the one with that number. */
static size_t find_span(const struct arguments *arguments, size_t number, const char *words[2])
{
    size_t count = 0;
    bool given[2] = {false, false};
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        enum span_end end = argument_is(argument, "until") ? UNTIL : SINCE;
        if (end == SINCE && !argument_is(argument, "since")) {
            continue;
        }
        if (count == 0 || given[end]) {
            count++;
            given[SINCE] = given[UNTIL] = false;
        }
        given[end] = true;
        words[end] = count == number + 1 ? argument->value : words[end];
    }
    return count;
}

size_t time_spans_count(const struct arguments *arguments)
{
    return find_span(arguments, SIZE_MAX - 1, (const char *[2]){0});
}

bool time_span_parse(const struct arguments *arguments, size_t number, struct time_span *span,
                     struct error *err)
{
    const char *words[2] = {0};
    find_span(arguments, time_spans_count(arguments) > 1 ? number : 0, words);
    *span = ALL_TIME;
    for (enum span_end end = SINCE; end <= UNTIL; end++) {
        if (words[end] && !moment_parse(words[end], arguments->now_unix_ns,
                                        end == SINCE ? &span->since_ns : &span->until_ns)) {
            error_set(err, "--%s cannot be \"%s\"", end == SINCE ? "since" : "until", words[end]);
            return error_remedy(err, "Give how long ago, such as 90s, 10m, 24h or 7d; or a local "
                                     "time, such as 14:05 or '2025-03-31 14:05:30'.");
        }
    }
    if (span->until_ns <= span->since_ns) {
        error_set(err, "--until %s is not later than --since %s", words[UNTIL], words[SINCE]);
        return error_remedy(err, "Durations count back from now, as in --since 15m --until 10m.");
    }
    return true;
}

bool time_span_apply(struct time_span span, struct profile **profile, struct error *err)
{
    const struct origin origin = (*profile)->origin;
    uint64_t end_ns = origin.start_unix_ns + origin.duration_ns;
    if (time_span_is_all(span) || (origin.start_unix_ns && span.since_ns <= origin.start_unix_ns &&
                                   end_ns <= span.until_ns)) {
        return true;
    }
    bool is_outside = end_ns <= span.since_ns || span.until_ns <= origin.start_unix_ns;
    bool has_times = origin.start_unix_ns && (is_outside || (*profile)->rows.slice_ns > 0);
    if (has_times && !is_outside) {
        struct time_range range = {
            .from_ns =
                origin.offset_ns +
                (span.since_ns > origin.start_unix_ns ? span.since_ns - origin.start_unix_ns : 0),
            .to_ns = span.until_ns < end_ns
                         ? origin.offset_ns + span.until_ns - origin.start_unix_ns
                         : UINT64_MAX};
        has_times = time_range_apply(&range, profile, err);
        is_outside = !*profile || value_is_zero(profile_total(*profile));
    }
    if (!has_times || is_outside) {
        profile_free(*profile);
        *profile = NULL;
    }
    if (!has_times) {
        error_set(err,
                  "--since and --until need the samples' time of day, and this input has none");
        return error_remedy(err, "Our own .svg and .pb.gz files have it.");
    }
    return true;
}

bool time_span_refuse(struct time_span span, struct error *err)
{
    error_set(err, "no samples are from %s to %s",
              span.since_ns ? time_of_day(span.since_ns).text : "the start",
              span.until_ns < UINT64_MAX ? time_of_day(span.until_ns).text : "now");
    return error_remedy(
        err, "Without --since and --until, `profile report` shows when the recording began.");
}
