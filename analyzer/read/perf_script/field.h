/* The single fields of a sample's first line. Each parser changes nothing when it fails. */
#pragma once

#include "model/base/span.h"

enum {
    ADDRESS_COLUMNS = 17, /* with the blank before */
    LONGEST_THREAD_ID = 7,
};

/* "812.114301:" */
bool field_parse_time(struct span word, uint64_t *time_ns);
bool field_parse_id(struct span word, int32_t *id);
/* "PID/TID", or "TID", which then stands for both. */
bool field_parse_thread(struct span word, int32_t *pid, int32_t *tid);
/* "[003]" */
bool field_parse_cpu(struct span word, int32_t *cpu);
/* The fields "misc" and "tod", which stand between the CPU and the time. */
bool field_is_misc_or_tod(struct span word);

/* Takes up to the end of the next word that stands in an address's columns. NULL if none does. */
const char *field_take_address(struct span *rest);
/* The frame on a sample's first line; empty if there is none. The address of the data may come
 * before that of the code, and the physical one after it. */
struct span field_find_frame(struct span rest);
