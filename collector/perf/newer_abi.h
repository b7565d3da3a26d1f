/* Constants of linux/perf_event.h that the headers of some supported distributions lack. */
#pragma once

enum {
    FORMAT_LOST = 1 << 4,      /* PERF_FORMAT_LOST, from Linux 6.0 */
    BRANCH_COUNTERS = 1 << 19, /* PERF_SAMPLE_BRANCH_COUNTERS */
};
