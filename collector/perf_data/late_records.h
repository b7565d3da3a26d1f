/* With --overwrite or --tail-synthesize, perf describes the processes that already ran only after
 * their samples. One pass over the file collects those records, and the next begins with them. */
#pragma once

#include "collector/perf/decode.h"
#include "collector/perf_data/rounds.h"
#include "model/base/pair_set.h"

/* All zeros is empty. */
struct late_records {
    ARRAY(struct held_record) held;
    struct pair_set executed; /* pids: their description is not of the program that ran at first */
};

void late_records_release(struct late_records *late);

/* Call for every record of a file that has times. `too_late` says that samples have been counted.
 */
void late_records_observe(struct late_records *late, const struct perf_event_header *header,
                          const struct perf_record *record, uint32_t event, bool too_late);
void late_records_replay(const struct late_records *late, struct rounds *rounds);
