/* The Firefox Profiler's processed format, as samply saves it. */
#pragma once

#include "analyzer/read/input/reading.h"

#include <jansson.h>

bool firefox_read(struct reading *reading, json_t *document, struct error *err);
