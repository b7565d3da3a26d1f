/* Reads the text of `perf script`: decides what each line is, and where each sample ends. */
#pragma once

#include "analyzer/read/input/reading.h"

bool perf_script_read(struct reading *reading, struct error *err);
