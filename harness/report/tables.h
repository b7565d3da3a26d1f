/* The tables and sentences that the terminal, report.md and index.html share. */
#pragma once

#include "analyzer/output/table.h"
#include "harness/results/results.h"

/* Each fills an empty table, whose first column names the step. */

/* With `links`, the last two columns lead to a step's graph and its diff. */
void tables_ladder(struct table *table, const struct results *results, bool links);
void tables_shares(struct table *table, const struct results *results);
void tables_intervals(struct table *table, const struct results *results);
void tables_latency(struct table *table, const struct results *results);
void tables_runs(struct table *table, const struct results *results);
void tables_steps(struct table *table, const struct results *results);

/* The tables that follow the ladder. */
struct report_part {
    const char *heading;
    const char *explanation;
    void (*fill)(struct table *table, const struct results *results);
};

/* Ends with a NULL heading. */
extern const struct report_part report_parts[];
extern const char ladder_explanation[];

/* The spellings of figures: "n/a" for NAN. */
struct number_text figure_text(enum figure figure, double value);
/* How it was measured, in a sentence or two. Free it. */
char *tables_conditions(const struct results *results) NEVER_NULL;
/* Each step that did not run and each knob that could not act, with the reason. Release it. */
struct sentences tables_omissions(const struct results *results);
