/* speedscope's file format: sampled and evented profiles. */
#pragma once

#include "analyzer/read/input/reading.h"

#include <jansson.h>

bool speedscope_read(struct reading *reading, json_t *document, struct error *err);
