/* How far one interval's waits can be trusted, and what recording them cost. */
#pragma once

#include "model/profile.h"

/* All zeros says nothing. */
struct wait_account {
    uint64_t estimated_below_ns; /* waits shorter than this were sampled */
    uint64_t lost_ns;
    bool left_out_threads;
    uint64_t switches; /* that were sampled for want of BPF */
    uint64_t unsampled_ns;
};

void wait_account_describe(const struct wait_account *account, struct profile *profile);
