/* Finds a tracepoint's number and layout in tracefs, mounted or not. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>
#include <stdint.h>

struct tracepoint {
    uint16_t id;         /* the event's config, and the first two bytes of its raw data */
    size_t field_offset; /* in the raw data */
};

/* `name` is like "irq/softirq_entry", and `field` is one of its fields. */
bool tracepoint_find(struct tracepoint *tracepoint, const char *name, const char *field,
                     struct error *err);
