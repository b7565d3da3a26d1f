/* Counted samples: a row for each stack, thread, CPU and time slice, and a column of values for
 * each event. A profile has one table, and so does a recording that is still being counted. */
#pragma once

#include "model/base/error.h"
#include "model/base/hash_index.h"
#include "model/base/memory.h"
#include "model/value.h"

enum {
    NO_CPU = -1,
    SLICE_LIMIT = 128, /* a row's slice is below this */
    EVENT_LIMIT = 16,  /* and an event's number below this */
};

enum row_flag {
    ROW_INCOMPLETE = 1, /* did not reach the thread's start */
    ROW_STITCHED = 2,   /* the outer frames were read from the live process */
    ROW_UNKNOWN = 4,    /* holds an address in no known file */
};

struct row {
    uint32_t stack; /* as the table's owner numbers its stacks */
    int32_t pid;    /* 0 if unknown, and for the idle task */
    int32_t tid;
    int32_t cpu;
    uint32_t slice; /* covers from slice * slice_ns after the start */
    uint32_t flags;
};

struct event_column {
    ARRAY(struct value) values; /* by row; the rows past its end hold nothing of this event */
    struct value total;
};

/* All zeros is empty. */
struct row_table {
    struct row *items; /* each differs from all the others */
    size_t count;
    size_t capacity;
    struct event_column columns[EVENT_LIMIT];
    uint64_t slice_ns; /* 0 where samples have no times */

    ARRAY(uint32_t) first_rows; /* by stack: its first row plus one, or 0 */
    struct hash_index index;    /* of the other rows */
};

void row_table_release(struct row_table *table);

static inline struct value row_table_value(const struct row_table *table, size_t row, size_t event)
{
    const struct event_column *column = &table->columns[event];
    return row < column->values.count ? column->values.items[row] : (struct value){0};
}

/* Adds to the event's value in the row, which is started if it is new. Fails, changing nothing,
 * when a total would pass 2^63 - 1, the most that pprof holds. */
bool row_table_add(struct row_table *table, struct row row, size_t event, struct value value,
                   struct error *err);

/* The slice of a time since the start. Merges the slices in pairs when the time lies beyond the
 * last, so use the result before the next call. */
uint32_t row_table_slice(struct row_table *table, uint64_t elapsed_ns);
