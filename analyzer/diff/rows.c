#include "analyzer/diff/rows.h"

#include <math.h>
#include <stdlib.h>

bool diff_knows_time(const struct comparison *comparison)
{
    return comparison->before.whole_time_ns > 0 && comparison->after.whole_time_ns > 0;
}

double diff_microseconds(const struct compared_side *side, double percent, double requests)
{
    return side->whole_time_ns / 1e3 * percent / 100 / (requests > 0 ? requests : 1);
}

const char *time_verdict(const struct time_shift *time)
{
    if (!time->significant) {
        return isnan(time->p_value) ? "n/a" : "not significant";
    }
    return time->change > 0 ? "slower" : "faster";
}

const char *diff_verdict(const struct change *change)
{
    switch (change_outcome(change)) {
    case OUTCOME_GREW:
        return change->samples_before == 0 ? "appeared" : "grew";
    case OUTCOME_SHRANK:
        return change->samples_after == 0 ? "vanished" : "shrank";
    case OUTCOME_NOISE:
        return "not significant";
    default:
        return "n/a";
    }
}

/* Ranks the rows that are not significant. A row is worth showing if its function is large, if it
 * moved much, if time moved between the function and its callees, or if its own time changed. */
static double interest(const struct change *change)
{
    double moved = fabs(change->total.after - change->total.before);
    double size = fmax(change->total.before, change->total.after);
    double within = change->self.significant ? fabs(change->self.after - change->self.before) : 0;
    double own = change->self_time.significant ? fmax(change->self.before, change->self.after) : 0;
    return fmin(size, 100 - size) + 4 * moved + 20 * (within + own);
}

static int by_position(const void *one, const void *other)
{
    return *(const struct change *const *)one < *(const struct change *const *)other ? -1 : 1;
}

static int by_interest(const void *one, const void *other)
{
    const struct change *first = *(const struct change *const *)one;
    const struct change *second = *(const struct change *const *)other;
    if (first->is_wrapper != second->is_wrapper) {
        return first->is_wrapper ? 1 : -1;
    }
    if (change_outcome(first) == OUTCOME_NOISE && interest(first) != interest(second)) {
        return interest(first) > interest(second) ? -1 : 1;
    }
    return by_position(one, other);
}

struct diff_rows diff_choose_rows(const struct comparison *comparison, size_t top)
{
    struct diff_rows rows = {0};
    for (size_t i = 0; i < comparison->asked.count; i++) {
        ARRAY_PUSH(rows.changes, &comparison->asked.items[i]);
    }
    if (comparison->asked.count > 0) {
        return rows;
    }
    ARRAY_RESERVE(rows.changes, comparison->changes.count);
    for (enum change_outcome outcome = OUTCOME_GREW; outcome <= OUTCOME_UNAVAILABLE; outcome++) {
        const struct change **first = rows.changes.items + rows.changes.count;
        size_t count = 0;
        for (size_t i = 0; i < comparison->changes.count; i++) {
            if (change_outcome(&comparison->changes.items[i]) == outcome) {
                first[count++] = &comparison->changes.items[i];
            }
        }
        size_t shown = top > 0 && count > top ? top : count;
        if (shown < count) {
            qsort(first, count, sizeof(const struct change *), by_interest);
            qsort(first, shown, sizeof(const struct change *), by_position);
        }
        rows.changes.count += shown;
        rows.significant_left_out += outcome < OUTCOME_NOISE ? count - shown : 0;
    }
    return rows;
}

struct diff_rows diff_rows_grown_above(const struct comparison *comparison, double points)
{
    struct diff_rows rows = diff_choose_rows(comparison, 0);
    size_t kept = 0;
    for (size_t i = 0; i < rows.changes.count; i++) {
        const struct shift *total = &rows.changes.items[i]->total;
        /* A change of exactly the limit is not above it, however it was rounded. */
        if (total->significant && total->after - total->before > points + 1e-9) {
            rows.changes.items[kept++] = rows.changes.items[i];
        }
    }
    rows.changes.count = kept;
    return rows;
}
