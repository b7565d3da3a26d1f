#include "analyzer/query/share.h"

#include "analyzer/query/statistics.h"

#include <math.h>
#include <stdlib.h>

void share_counts_add(struct share_counts *counts, const struct profile *profile, size_t row,
                      bool is_self, const bool *idle)
{
    struct count count = count_of_row(profile, row);
    count_add(&counts->total, count);
    if (is_self) {
        count_add(&counts->self, count);
    }
    if (idle && !idle[profile->rows.items[row].stack]) {
        count_add(&counts->busy, count);
    }
}

struct share share_from_counts(struct share_counts part, struct share_counts whole)
{
    double proportion = count_proportion(part.total, whole.total);
    struct interval interval =
        proportion_interval(proportion, count_effective_samples(part.total, whole.total));
    double scale = 100 / fmax(1, (double)whole.total.weight);
    uint64_t running = part.total.weight - part.total.runnable - part.total.blocked;
    return (struct share){
        .state_percents = {scale * (double)running, scale * (double)part.total.runnable,
                           scale * (double)part.total.blocked},
        .samples = part.total.samples,
        .self = part.self.samples,
        .weight = part.total.weight,
        .percent = 100 * proportion,
        .low = 100 * interval.low,
        .high = 100 * interval.high,
        .self_percent = 100 * count_proportion(part.self, whole.total),
        .busy_percent = whole.busy.weight > 0 ? 100 * count_proportion(part.busy, whole.busy) : NAN,
    };
}

void share_set_unavailable(struct share *share, const char *reason)
{
    share->unavailable = reason;
    share->percent = share->low = share->high = share->self_percent = share->busy_percent = NAN;
}

struct share share_of_selection(const struct profile *profile, const struct selection *selection)
{
    bool *idle = selection_idle(profile);
    struct share_counts part = {0};
    struct share_counts whole = {0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        share_counts_add(&whole, profile, i, true, idle);
        if (selection->holds[row->stack]) {
            share_counts_add(&part, profile, i, selection->named[row->stack], idle);
        }
    }
    free(idle);
    struct share share = share_from_counts(part, whole);
    if (selection->unavailable) {
        share_set_unavailable(&share, selection->unavailable);
    }
    name_list_add(&share.matched, &selection->matched);
    return share;
}

bool share_of_query(struct share *share, const struct profile *profile, struct query query,
                    struct error *err)
{
    *share = (struct share){0};
    struct selection selection;
    if (!selection_make(&selection, profile, query, err)) {
        return false;
    }
    *share = share_of_selection(profile, &selection);
    selection_release(&selection);
    return true;
}

bool share_of(struct share *share, const struct profile *profile, const char *name,
              struct error *err)
{
    return share_of_query(share, profile, (struct query){.text = name}, err);
}

void share_release(struct share *share)
{
    free(share->matched.names.items);
    share->matched = (struct name_list){0};
}
