/* One window of load on one server, and the account that it adds to. */
#pragma once

#include "harness/run/figures.h"

struct window_timing {
    uint64_t settling_ns; /* of load that refills the caches, and is left out */
    uint64_t measured_ns;
};

struct window_account {
    struct load load;
    struct spending spent;
    long windows;
};

/* For servers whose slowest median latency is this, and whose lowest fixed rate is that, or 0. */
struct window_timing window_timing_for(double latency_us, double rate);

/* Resumes the server, loads it and stops it again. Adds the time under load to `loaded_ns`. */
bool window_apply(struct window_account *account, struct window_timing timing,
                  struct host_meter *meter, uint64_t *loaded_ns, struct error *err);
/* Sets the stage's outcome from its windows. */
void window_account_close(struct window_account *account, struct window_timing timing);
