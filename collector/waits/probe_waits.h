/* Waits with BPF: counts what the programs report. */
#pragma once

#include "collector/waits/thread_times.h"
#include "collector/waits/wait_pace.h"
#include "collector/waits/wait_probe.h"

/* What the pointers point to is borrowed. The rest starts as zeros. */
struct probe_waits {
    struct wait_probe *probe;
    struct thread_times *times;
    const struct scheduler_code *code;
    const struct perf_event_attr *layout; /* of samples */
    uint64_t clock_offset_ns;             /* from the kernel's clock to ours */

    struct wait_pace pace;
    struct switch_rate switch_rate;
    uint64_t surveys;
    ARRAY(uint64_t) chain;
};

void probe_waits_release(struct probe_waits *waits);

/* Returns false for a record that is not from the programs. */
bool probe_waits_take(struct probe_waits *waits, const struct perf_record *record);
/* Finds the waits that have not ended, and how long each thread has run. Drain the rings just
 * before, for the sake of the mappings. Drain them again just after, and then cut. */
void probe_waits_survey(struct probe_waits *waits);
