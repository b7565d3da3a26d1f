/* Finds a tracepoint's number and layout in tracefs, mounted or not. */
#pragma once

#include "model/base/error.h"

#include <stddef.h>
#include <stdint.h>

struct tracepoint {
    uint16_t id;         /* the event's config, and the first two bytes of its raw data */
    size_t field_offset; /* in the raw data */
};

/* Returns tracefs's directory, open, or -1. */
int tracefs_open(struct error *err);
/* For a file of tracefs that errno says we may not read. Returns false. */
bool tracefs_explain_denial(struct error *err);
/* The `config` of a tracepoint such as "irq/softirq_entry". On failure errno says why. */
bool tracepoint_id_in(int tracefs, const char *name, uint64_t *id);

/* `name` is like "irq/softirq_entry", and `field` is one of its fields. */
bool tracepoint_find(struct tracepoint *tracepoint, const char *name, const char *field,
                     struct error *err);
