/* A table of shares: a row for each function, thread or line, and a column for each profile. */
#pragma once

#include "analyzer/query/share.h"
#include "analyzer/report/event_columns.h"

struct report_cell {
    struct share share;
    /* Of a caller or a callee: the percentage of the profile in which the call is direct. */
    double direct_percent;
    /* The percentage of the function that was asked about, or of the row's thread, CPU or module.
     */
    double within_percent;
};

struct report_row {
    char *name;
    char *part; /* the thread, CPU or module to which a symbol's row is confined, or NULL */
    bool kernel;
    bool after_gap; /* in text, an empty line sets it and those after it apart */
    bool direct;    /* a caller or callee that is next to the function in most of its samples */
    bool unmatched; /* a name that was asked for, and is in no profile */
    const char *suggestion; /* what may then have been meant, or NULL */
    struct report_cell *cells;
};

/* The profiles must outlive it. Set the first five fields, then add rows with the calls below. */
struct report {
    const struct profile *const *profiles;
    size_t profile_count;
    const struct event_columns *columns; /* that the profiles are; NULL if they are plain inputs */
    size_t top;                          /* the most rows that a ranking gives; 0 for all */
    bool drops_minor; /* leaves out callers and callees with under 1% of the function */

    ARRAY(struct report_row) rows;
    /* Of the function whose callers, callees or lines the rows are, in each profile; or NULL. */
    struct share *subject;
    size_t left_out;          /* the rows that a ranking dropped */
    bool explains_interrupts; /* see report_add_interrupts */
};

/* A report with no rows yet. The columns must outlive it. */
struct report report_of_columns(const struct event_columns *columns);
void report_release(struct report *report);

/* The names that a row stands for in any profile. Free `names.items` when done. */
struct name_list report_row_matches(const struct report *report, const struct report_row *row);

/* Whether a column is of cycles that have their instructions beside them. */
bool report_has_ipc(const struct report *report, size_t column);
/* For such a column, by the row's totals. NAN where the samples are too few. */
double report_ipc(const struct report *report, const struct report_row *row, size_t column);

enum report_order {
    ORDER_SELF,
    ORDER_TOTAL,
    /* By self. Once self shares become negligible, the remaining rows go to the largest totals. */
    ORDER_OVERVIEW,
    /* By total, preferring the program's own code, since all waits end in the same functions.
     */
    ORDER_WAITS,
};

enum report_order report_usual_order(const struct profile *profile);
/* Passes over the functions that have rows already. */
void report_add_hottest(struct report *report, enum report_order order);
/* ret_from_intr, nf_hook_slow and napi_busy_loop, unless they have rows already. */
void report_add_well_known(struct report *report);
/* The same three after a gap, even those that have rows already. */
void report_add_well_known_apart(struct report *report);
/* Whether a profile has samples in one of the three, or in another interrupt in place of the first.
 */
bool report_finds_well_known(const struct report *report);
bool report_has_kernel_frames(const struct report *report);
/* If ret_from_intr has a row, and is zero in a profile whose packets arrive by another interrupt,
 * puts @interrupts after it and sets `explains_interrupts`. */
void report_add_interrupts(struct report *report);
bool report_add_query(struct report *report, struct query query, struct error *err);

/* Each fails if no profile has the function. */

/* Every function above it, not only the nearest; direct callers come first. */
bool report_add_callers(struct report *report, const char *name, struct error *err);
bool report_add_callees(struct report *report, const char *name, struct error *err);
bool report_add_lines(struct report *report, const char *name, struct error *err);

enum report_part {
    PART_THREAD,
    PART_CPU,
    PART_MODULE,
};

/* Divides the samples of `query`, or all where it is NULL. */
bool report_add_parts(struct report *report, enum report_part part, const struct query *query,
                      struct error *err);
