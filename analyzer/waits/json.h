/* The JSON of `report --waits`. */
#pragma once

#include "analyzer/waits/wait_list.h"

#include <jansson.h>

json_t *waits_json(const struct wait_list *list, const struct profile *profile, const char *file);
/* null if `number` is 0. */
json_t *waker_json(const struct profile *profile, uint32_t number);
