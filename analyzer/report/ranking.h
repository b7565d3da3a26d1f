/* The counts of every candidate for a report's rows, from which the best are chosen. */
#pragma once

#include "analyzer/query/function_index.h"
#include "analyzer/report/report.h"

struct sheet_column {
    struct share_counts *counts; /* for each key */
    struct share_counts whole;   /* of the profile */
    bool *idle;
};

struct sheet {
    struct report *report;
    size_t key_count;
    struct sheet_column *columns;
};

void sheet_construct(struct sheet *sheet, struct report *report, size_t key_count);
void sheet_destruct(struct sheet *sheet);

/* Fills a column from a key for each stack, and takes over the keys. */
void sheet_count(struct sheet *sheet, size_t column, uint32_t *keys, struct census_scope scope);

/* The key's largest proportion in any column. */
double sheet_total(const struct sheet *sheet, uint32_t key);
double sheet_self(const struct sheet *sheet, uint32_t key);

struct candidate {
    uint32_t key;
    const char *name;
    double merits[3]; /* the larger comes first; later ones, and then the name, break ties */
    double claim;     /* to a row, where there are too few for all; the merits break ties */
};

struct ranking {
    ARRAY(struct candidate) candidates;
};

/* Ranks the candidates, drops those without samples or beyond the report's `top`, and adds a row
 * for each of the rest. Gives the first new row; the others follow in the ranking's order. */
struct report_row *sheet_add_rows(struct sheet *sheet, struct ranking *ranking);
/* As sheet_add_rows, for keys that are the catalogue's functions. */
struct report_row *sheet_add_functions(struct sheet *sheet, struct ranking *ranking,
                                       const struct catalogue *catalogue);

struct report_row *report_add_row(struct report *report, const char *name);
