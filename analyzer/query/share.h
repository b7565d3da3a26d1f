/* How much of a profile a symbol, a group or a regular expression holds. */
#pragma once

#include "analyzer/query/aggregate.h"
#include "analyzer/query/selection.h"
#include "model/thread_state.h"

/* Percentages go by weight, from 0 to 100, and are NAN when `unavailable` is set. */
struct share {
    uint64_t samples; /* that hold it, once each */
    uint64_t self;    /* that end in it */
    uint64_t weight;
    double percent;
    double low; /* the 95% interval of `percent`, for sampling error alone */
    double high;
    double self_percent;
    double state_percents[STATE_COUNT]; /* of wall time; they add up to `percent` */
    double busy_percent;      /* of the time that was not idle; NAN unless of whole CPUs */
    const char *unavailable;  /* why the profile cannot show it (n/a), or NULL */
    struct name_list matched; /* the profile's names that it stands for */
};

/* `name` is a whole name, with its clones and aliases, or "@group". Fails only on a group that does
 * not exist. A failure leaves nothing to release. */
bool share_of(struct share *share, const struct profile *profile, const char *name,
              struct error *err);
/* As share_of; fails also on a faulty expression. */
bool share_of_query(struct share *share, const struct profile *profile, struct query query,
                    struct error *err);
struct share share_of_selection(const struct profile *profile, const struct selection *selection);
void share_release(struct share *share);

/* What a share is made from. */
struct share_counts {
    struct count total;
    struct count self;
    struct count busy; /* the part of `total` that was not idle */
};

/* `idle` is from selection_idle. */
void share_counts_add(struct share_counts *counts, const struct profile *profile, size_t row,
                      bool is_self, const bool *idle);
/* `whole` has all of the profile in `total`, and in `busy` nothing unless it is of whole CPUs. */
struct share share_from_counts(struct share_counts part, struct share_counts whole);
void share_set_unavailable(struct share *share, const char *reason);
