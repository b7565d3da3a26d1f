/* How the tables of reports and diffs spell a row's name, and the names that it stands for. */
#pragma once

#include "analyzer/output/table.h"
#include "analyzer/query/selection.h"

/* Whether the names say more than the row's own does. */
bool matched_adds(const struct name_list *matched, const char *own);
/* A cell with the names: the first few, or in CSV all, split by ";". */
void table_matched_cell(struct table *table, const struct name_list *matched, const char *own,
                        enum format format);
/* A cell such as "ret_from_intr [k]  (found asm_common_interrupt)". `remark` may be NULL. */
void table_name_cell(struct table *table, const char *name, bool tagged, const char *remark,
                     const struct name_list *matched);
