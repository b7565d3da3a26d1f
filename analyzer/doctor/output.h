/* `doctor`'s checks, in each of the four formats. */
#pragma once

#include "analyzer/doctor/doctor.h"
#include "analyzer/output/json.h"
#include "analyzer/output/prose.h"

/* In any format but JSON. */
void checks_write(const struct check_list *list, struct page page, FILE *stream);
/* The warning about tsc that the clock checks carry even when they find nothing. */
void checks_write_caution(const struct check_list *list, struct page page, FILE *stream);
/* The array of "checks". */
json_t *checks_json(const struct check_list *list);
