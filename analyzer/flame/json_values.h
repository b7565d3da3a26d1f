/* Names and colours as the page reads them. Each is a new reference. */
#pragma once

#include "analyzer/flame/palette.h"

#include <jansson.h>

/* The page knows a symbol by its name, with "_[k]" in the kernel. */
json_t *key_json(const char *name, bool kernel);
json_t *text_json(const char *text);
json_t *ramp_json(const struct ramp *ramp);
