/* The counts of every candidate for a report's rows, from which the best are chosen. */
#pragma once

#include "analyzer/query/function_index.h"
#include "analyzer/report/report.h"

struct ranking_column {
    struct share_counts *counts; /* for each key */
    struct share_counts whole;   /* of the profile */
    bool *idle;
};

struct ranking {
    struct report *report;
    size_t key_count;
    struct ranking_column *columns;
};

void ranking_construct(struct ranking *ranking, struct report *report, size_t key_count);
void ranking_destruct(struct ranking *ranking);

/* Fills a column from a key for each stack, and takes over the keys. */
void ranking_count(struct ranking *ranking, size_t column, uint32_t *keys,
                   struct aggregate_scope scope);

/* The key's largest proportion in any column. */
double ranking_total(const struct ranking *ranking, uint32_t key);
double ranking_self(const struct ranking *ranking, uint32_t key);

struct candidate {
    uint32_t key;
    const char *name;
    double sort_keys[3]; /* the larger comes first; later ones, and then the name, break ties */
    double priority;     /* decides who gets a row when `top` is too few for all */
};

struct shortlist {
    ARRAY(struct candidate) candidates;
};

/* Ranks the candidates, drops those without samples or beyond the report's `top`, and adds a row
 * for each of the rest. Gives the first new row; the others follow in the ranking's order. */
struct report_row *ranking_add_rows(struct ranking *ranking, struct shortlist *shortlist);
/* As ranking_add_rows, for keys that are the numbers of the index's functions. */
struct report_row *ranking_add_functions(struct ranking *ranking, struct shortlist *shortlist,
                                         const struct function_index *function_index);

struct report_row *report_add_row(struct report *report, const char *name);
