/* The line that starts a sample of `perf script`. Any of its fields may be left out with -F:
 *
 *     COMMAND PID/TID [CPU] TIME: PERIOD EVENT: PAYLOAD ADDRESS SYMBOL (MODULE)
 */
#pragma once

#include "analyzer/read/input/plausible_name.h"
#include "model/base/span.h"

enum sample_field {
    HAS_COMMAND = 1,
    HAS_THREAD = 2,
    HAS_CPU = 4,
    HAS_TIME = 8,
    HAS_PERIOD = 16,
    HAS_EVENT = 32,
    HAS_FRAME = 64, /* on this line, as in a recording without call chains */
};

struct sample_line {
    unsigned fields;
    struct span command;
    int32_t pid; /* the thread's id, where only one number is given */
    int32_t tid;
    int32_t cpu;
    uint64_t time_ns;
    uint64_t period; /* UINT64_MAX where it does not fit */
    struct span event;
    struct span frame;
    struct span side_band; /* "PERF_RECORD_..." and the rest, on a line that is not a sample */
};

/* Never fails, since any text can be a command; see sample_line_is_certain. `layout` is the
 * fields of the sample before, or 0; it tells whether the 1 of "worker 1" is a thread's id. */
void sample_line_parse(struct sample_line *sample, struct span line, unsigned layout);
/* Whether the line has fields that other text is unlikely to have by chance. */
bool sample_line_is_certain(const struct sample_line *sample);
