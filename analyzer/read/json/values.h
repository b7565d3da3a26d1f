/* The values of a parsed profile, in which every number is a real. Each takes NULL. */
#pragma once

#include "model/profile.h"

#include <jansson.h>

#define NO_INDEX SIZE_MAX

/* NO_INDEX unless it is a whole number from 0 to below `count`. */
size_t index_of(const json_t *value, size_t count);
/* The string, or "". */
const char *string_of(const json_t *value);
/* A line's or a thread's number, from a number or its digits; 0 for anything else. */
int32_t id_of(const json_t *value);
/* Sets `name`, or fails if it is too long. An empty one is "(anonymous)". */
bool intern_function(struct profile *profile, const json_t *value, uint32_t *name,
                     struct error *err);
