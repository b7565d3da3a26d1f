#include "analyzer/transform/time_range.h"

#include "analyzer/transform/row_copy.h"
#include "analyzer/waits/idle.h"
#include "model/base/span.h"
#include "model/base/text.h"

#include <math.h>
#include <stdlib.h>

static const double MOST_SECONDS = 1e9;

/* From its first nanosecond to the first that is no longer in it. */
struct interval {
    uint64_t from_ns;
    uint64_t to_ns;
};

static bool is_not_dash(char byte)
{
    return byte != '-';
}

/* Leaves the time as it is where the text is empty. */
static bool parse_seconds(struct span text, uint64_t *time_ns)
{
    if (text.length == 0) {
        return true;
    }
    char *end = NULL;
    double seconds = strtod(text.bytes, &end);
    if (end != span_end(text) || !(seconds >= 0 && seconds < MOST_SECONDS)) {
        return false;
    }
    *time_ns = (uint64_t)llround(seconds * 1e6) * WAIT_TICK_NS;
    return true;
}

bool time_range_parse(struct time_range *range, const char *text, struct error *err)
{
    *range = (struct time_range){.as_typed = text, .to_ns = UINT64_MAX, .first_ns = UINT64_MAX};
    struct span to = span_of(text);
    struct span from = span_take(&to, is_not_dash);
    if (!span_drop_prefix(&to, "-") || from.length + to.length == 0 ||
        !parse_seconds(from, &range->from_ns) || !parse_seconds(to, &range->to_ns)) {
        error_set(err, "--time cannot be \"%s\"", text);
    } else if (range->to_ns <= range->from_ns) {
        error_set(err, "--time %s does not end after it starts", text);
    } else {
        return true;
    }
    return error_remedy(err, "Give FROM-TO in seconds from the start, such as 2.35-2.41, or 2- for "
                             "all after 2 s.");
}

static uint64_t less(uint64_t time_ns, uint64_t by_ns)
{
    return time_ns > by_ns ? time_ns - by_ns : 0;
}

/* Returns false if none of the entry is within. */
static bool clip(struct log_entry *entry, struct interval within)
{
    uint64_t end_ns = log_entry_end(entry);
    if (entry->duration_ns == 0) {
        return entry->time_ns >= within.from_ns && entry->time_ns < within.to_ns;
    }
    uint64_t from_ns = entry->time_ns > within.from_ns ? entry->time_ns : within.from_ns;
    uint64_t to_ns = end_ns < within.to_ns ? end_ns : within.to_ns;
    if (from_ns >= to_ns) {
        return false;
    }
    if (from_ns > entry->time_ns) {
        entry->marks = (entry->marks & (ENTRY_MARKS & ~ENTRY_CONTINUES)) | ENTRY_BEGAN_EARLIER;
    }
    entry->marks |= to_ns < end_ns ? ENTRY_UNFINISHED : 0;
    entry->weight =
        (uint64_t)((unsigned __int128)entry->weight * (to_ns - from_ns) / entry->duration_ns);
    entry->time_ns = from_ns;
    entry->duration_ns = to_ns - from_ns;
    return true;
}

struct cutter {
    const struct profile *whole;
    struct profile *part;
    struct row_copier *copier;
    struct interval kept; /* in the whole's time */
};

/* None of the part's totals can overflow where the whole's did not, unless the log is damaged. */
static void count_entries(const struct cutter *cutter, struct interval within)
{
    const struct time_log *log = &cutter->whole->log;
    double samples[EVENT_LIMIT] = {0}; /* the fractions that are not counted yet */
    for (size_t i = 0; i < log->entries.count; i++) {
        struct log_entry entry = log->entries.items[i];
        double multiple = time_log_multiple(log, &entry);
        bool was_counted = entry.time_ns < within.from_ns && within.from_ns > cutter->kept.from_ns;
        if (!clip(&entry, within)) {
            continue;
        }
        struct value value = profile_entry_value(cutter->whole, &entry);
        samples[entry.event] += was_counted ? 0 : multiple;
        value.samples = (uint64_t)fmin(samples[entry.event], 0x1p62);
        samples[entry.event] -= (double)value.samples;
        if (cutter->whole->events[entry.event].unit.kind == UNIT_SAMPLES) {
            value.weight = value.samples;
        } else if (multiple > 1) {
            value.weight = (uint64_t)fmin((double)value.weight * multiple + 0.5, 0x1p62);
        }
        entry.stack = row_copier_stack(cutter->copier, entry.stack);
        entry.time_ns -= cutter->kept.from_ns;
        struct error overflow;
        log_entry_count(&entry, value, &cutter->part->rows, &overflow);
    }
}

static void count_slices(const struct cutter *cutter, struct interval within)
{
    const struct row_table *rows = &cutter->whole->rows;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t time_ns = rows->items[i].slice * rows->slice_ns;
        if (time_ns >= within.from_ns && time_ns < within.to_ns) {
            struct error overflow;
            uint32_t slice = row_table_slice(&cutter->part->rows, time_ns - cutter->kept.from_ns);
            row_copier_add(cutter->copier, i, slice, &overflow);
        }
    }
}

static void copy_log(const struct cutter *cutter)
{
    const struct time_log *log = &cutter->whole->log;
    for (size_t i = 0; i < log->entries.count; i++) {
        struct log_entry entry = log->entries.items[i];
        if (clip(&entry, cutter->kept)) {
            entry.time_ns -= cutter->kept.from_ns;
            row_copier_log(cutter->copier, entry);
        }
    }
}

static uint64_t round_up(uint64_t time_ns, uint64_t step_ns)
{
    return time_ns > UINT64_MAX - step_ns ? UINT64_MAX
                                          : (time_ns + step_ns - 1) / step_ns * step_ns;
}

/* Whole slices are exact. A log that has thinned out is needed only for the ends. */
static void count_rows(const struct cutter *cutter, struct time_range *range)
{
    struct interval kept = cutter->kept;
    uint64_t slice_ns = cutter->whole->rows.slice_ns;
    struct interval slices = {round_up(kept.from_ns, slice_ns), kept.to_ns / slice_ns * slice_ns};
    slices.to_ns = kept.to_ns == UINT64_MAX ? UINT64_MAX : slices.to_ns;
    bool thinned = time_log_is_thinned(&cutter->whole->log);
    bool whole_slices = slices.from_ns == kept.from_ns && slices.to_ns == kept.to_ns;
    range->estimated |= thinned && !whole_slices;
    bool is_all = kept.from_ns == 0 && kept.to_ns == UINT64_MAX;
    if (is_all || cutter->whole->log.entries.count == 0) {
        count_slices(cutter, kept);
    } else if (thinned && slices.from_ns < slices.to_ns) {
        count_entries(cutter, (struct interval){kept.from_ns, slices.from_ns});
        count_slices(cutter, slices);
        count_entries(cutter, (struct interval){slices.to_ns, kept.to_ns});
    } else {
        count_entries(cutter, kept);
    }
}

/* In the profile's own time. It is open at the end if it reaches the profile's. */
static struct interval find_kept(struct time_range *range, const struct profile *profile)
{
    const struct origin *origin = &profile->origin;
    struct interval kept = {less(range->from_ns, origin->offset_ns),
                            less(range->to_ns, origin->offset_ns)};
    kept.to_ns = kept.to_ns >= origin->duration_ns ? UINT64_MAX : kept.to_ns;
    uint64_t slice_ns = profile->rows.slice_ns;
    struct interval slices = {kept.from_ns / slice_ns * slice_ns, round_up(kept.to_ns, slice_ns)};
    if (profile->log.entries.count > 0 ||
        (slices.from_ns == kept.from_ns && slices.to_ns == kept.to_ns)) {
        return kept;
    }
    range->widened_ns = slice_ns > range->widened_ns ? slice_ns : range->widened_ns;
    return slices;
}

static void describe_part(const struct cutter *cutter)
{
    struct origin *origin = &cutter->part->origin;
    uint64_t from_ns = cutter->kept.from_ns;
    if (cutter->kept.to_ns < origin->duration_ns) {
        origin->duration_ns = cutter->kept.to_ns;
    }
    origin->duration_ns -= from_ns;
    origin->offset_ns += from_ns;
    origin->start_unix_ns += origin->start_unix_ns ? from_ns : 0;
    profile_scale_cpu_time(cutter->part, cutter->whole);
}

bool time_range_apply(struct time_range *range, struct profile **profile, struct error *err)
{
    struct profile *whole = *profile;
    uint64_t first_ns = whole->origin.offset_ns;
    uint64_t last_ns = first_ns + whole->origin.duration_ns;
    if (whole->rows.slice_ns == 0 || last_ns <= first_ns) {
        error_set(err, "--time needs the samples' times, and this input has none");
        return error_remedy(err, "Recordings, perf.data and `perf script` text have them. Folded "
                                 "stacks and other tools' graphs do not.");
    }
    range->first_ns = first_ns < range->first_ns ? first_ns : range->first_ns;
    range->last_ns = last_ns;
    value_add(&range->whole, profile_total(whole));
    *profile = NULL;
    if (range->from_ns < last_ns && range->to_ns > first_ns) {
        idle_waits_judge(whole);
        struct cutter cutter = {whole, profile_new_like(whole), NULL, find_kept(range, whole)};
        cutter.copier = row_copier_new(cutter.part, whole);
        count_rows(&cutter, range);
        copy_log(&cutter);
        row_copier_free(cutter.copier);
        describe_part(&cutter);
        value_add(&range->kept, profile_total(cutter.part));
        *profile = cutter.part;
    }
    profile_free(whole);
    return true;
}

bool time_range_finish(const struct time_range *range, struct profile *result, struct error *err)
{
    if (!result || value_is_zero(profile_total(result))) {
        error_set(err, "no samples are within --time %s", range->as_typed);
        return error_remedy(err, "The input runs from %g s to %.3f s. Choose %s time within that.",
                            (double)range->first_ns / 1e9, (double)range->last_ns / 1e9,
                            result ? "a longer" : "a");
    }
    profile_note(result, "--time %s kept %s of %s samples (%.1f%%); shares are of those kept%s.",
                 range->as_typed, grouped(range->kept.samples).digits,
                 grouped(range->whole.samples).digits,
                 100 * (double)range->kept.weight / fmax(1, (double)range->whole.weight),
                 result->quality.lost > 0 ? ", and losses of the whole" : "");
    if (range->widened_ns > 0) {
        uint64_t end_ns = result->origin.offset_ns + result->origin.duration_ns;
        profile_note(result, "The input knows times only to %g s, so --time was widened to %g-%g.",
                     (double)range->widened_ns / 1e9, (double)result->origin.offset_ns / 1e9,
                     (double)end_ns / 1e9);
    }
    if (range->estimated) {
        profile_note(result, "The log of exact times was thinned out, so the samples near the ends "
                             "of --time are estimated from those that it kept.");
    }
    return true;
}
