/* The input is a list of events, as --event takes it. */
#include "collector/perf/pmu_event.h"
#include "model/event_name.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct host_files files = {.root = "fixtures/pmus"};
    for (struct span rest = {size ? (const char *)data : "", size}; rest.length > 0;) {
        struct span name = event_name_take(&rest);
        if (rest.length > 0 && !span_drop_prefix(&rest, ",")) {
            abort();
        }
        struct perf_event_attr attr = {0};
        struct error err = {0};
        event_name_parse(name);
        if (!pmu_event_encode(&files, name, &attr, &err) && (!*err.cause || !*err.remedy)) {
            abort();
        }
    }
    host_files_release(&files);
    return 0;
}
