/* What a perf.data file says about its recording. A file has this before and after its records; a
 * pipe has it among them. */
#pragma once

#include "collector/elf/image.h"
#include "collector/perf/decode.h"
#include "model/base/pair_set.h"
#include "model/base/string_set.h"

/* The numbers of perf's optional sections. */
enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_KERNEL_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_MODEL = 8,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
};

enum {
    HEADER_TEXT_SIZE = 256
};

struct recorded_event {
    struct perf_event_attr attributes;
    char name[HEADER_TEXT_SIZE];
    uint64_t samples; /* seen so far */
};

/* All zeros is empty. */
struct perf_header {
    ARRAY(struct recorded_event) events;
    struct pair_set ids;
    ARRAY(uint32_t) event_of_id;
    struct string_set paths;
    ARRAY(struct build_id) build_ids; /* by path */
    char kernel_release[HEADER_TEXT_SIZE];
    char architecture[HEADER_TEXT_SIZE];
    char cpu_model[HEADER_TEXT_SIZE];
};

void perf_header_release(struct perf_header *header);

/* `ids` are the kernel's numbers for the event, one for each CPU and thread. */
bool perf_header_add_event(struct perf_header *header, struct bytes attributes, struct bytes ids,
                           struct error *err);
/* Those that are not in `enum feature` are passed over. */
bool perf_header_add_feature(struct perf_header *header, uint64_t feature, struct bytes contents,
                             struct error *err);
/* Takes in a record that perf wrote itself, if it is part of the header. */
bool perf_header_add_record(struct perf_header *header, const struct perf_event_header *record,
                            struct error *err);

/* The event that produced a record of the kernel's; NULL if there is no such event. */
struct recorded_event *perf_header_event_of(const struct perf_header *header,
                                            const struct perf_event_header *record);
/* NULL if the file's build id was not recorded. */
const struct build_id *perf_header_build_id(const struct perf_header *header, const char *path);
