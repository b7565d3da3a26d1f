/* The columns of a report: one for each event of each input. */
#pragma once

#include "model/base/text.h"
#include "model/profile.h"

struct event_column_place {
    size_t input;
    size_t event; /* 0 is the input's counted event; its others follow in the next columns */
};

/* Each column is a profile that counts its event, and borrows its tables from the input. */
struct event_columns {
    ARRAY(const struct profile *) profiles;
    ARRAY(char *) labels;
    ARRAY(struct event_column_place) places;
    size_t input_count;
};

/* `labels` are the inputs', and may be NULL for a single input. With `every_event` false, only the
 * counted events get columns. */
struct event_columns event_columns_make(const struct profile *const *inputs,
                                        const char *const *labels, size_t count, bool every_event);
void event_columns_release(struct event_columns *columns);

/* The column of the instructions that were counted beside this column's cycles, in the same modes;
 * or SIZE_MAX. */
size_t event_columns_instructions_for(const struct event_columns *columns, size_t column);
/* NAN if either has too few samples for the ratio to be within about a quarter. */
double instructions_per_cycle(struct value instructions, struct value cycles);

/* A sentence with the total of each of an input's columns, and its instructions for each cycle. */
void event_columns_add_totals(const struct event_columns *columns, size_t input, struct text *line);
