/* The tables and sentences that the terminal, report.md and index.html share. */
#pragma once

#include "analyzer/output/table.h"
#include "harness/results/results.h"

/* Each fills an empty table, whose first column names the step. */

/* With `links`, the last two columns lead to a step's graph and its diff. In any of the tables, a
 * cell that holds a marked_change has a style: cool if better, warm if worse, and else faint. */
void tables_ladder(struct table *table, const struct results *results, bool links);
/* How to read the ladder. Free it. */
char *tables_ladder_key(const struct results *results) NEVER_NULL;
void tables_shares(struct table *table, const struct results *results);
/* A line to go under the shares, or NULL. */
const char *tables_shares_remark(const struct results *results);

/* The tables that follow the ladder. */
struct report_part {
    const char *heading;
    const char *explanation;
    void (*fill)(struct table *table, const struct results *results);
    const char *(*remark)(const struct results *results); /* or NULL */
};

/* Ends with a NULL heading. */
extern const struct report_part report_parts[];
/* False, with the table left empty, if the part has nothing to show. */
bool report_part_fill(const struct report_part *part, struct table *table,
                      const struct results *results);

/* The spellings of figures: "n/a" for NAN. */
struct number_text figure_text(enum figure figure, double value);
/* How it was measured, in a sentence or two. Free it. */
char *tables_conditions(const struct results *results) NEVER_NULL;
/* Each step that did not run and each knob that could not act, with the reason. Release it. */
struct sentences tables_omissions(const struct results *results);
