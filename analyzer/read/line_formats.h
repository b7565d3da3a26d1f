/* Reads text that has no signature, choosing the format by its first lines. If none fits, the error
 * says what the input seems to be. */
#pragma once

#include "analyzer/read/input/reading.h"

bool line_formats_read(struct reading *reading, struct error *err);
