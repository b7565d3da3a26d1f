/* V8's CPU profile, as node --cpu-prof and Chrome's DevTools save it. */
#pragma once

#include "analyzer/read/input/reading.h"

#include <jansson.h>

bool cpuprofile_read(struct reading *reading, json_t *document, struct error *err);
