/* Counts samples by raw stack while recording. tally_names.h makes a profile of the counts. */
#pragma once

#include "collector/stacks/unwound_sample.h"

/* Rows whose `stack` is the number of a struct raw_stack, not of a profile's stack. */
struct raw_rows {
    struct row_table table;
};

/* All zeros is empty. */
struct tally {
    struct raw_stacks stacks;
    struct raw_rows rows;
    uint64_t lost;
    uint64_t throttled;
    uint64_t start_ns;
    uint64_t without_rule; /* incomplete samples that a larger stack copy would not have mended */
    uint64_t without_user_stack; /* others, which came with no user registers or an empty copy */
};

void tally_release(struct tally *tally);

void tally_add_sample(struct tally *tally, const struct unwound_sample *sample);
/* Spreads the wait over the time slices that it spans. Time before `start_ns` is left out. */
void tally_add_wait(struct tally *tally, const struct unwound_sample *wait);

bool tally_is_empty(const struct tally *tally);

static inline struct raw_stack raw_rows_stack(const struct raw_rows *rows, size_t row)
{
    return (struct raw_stack){rows->table.items[row].stack};
}
