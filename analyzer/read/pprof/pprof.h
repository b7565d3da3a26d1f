/* pprof: our own stored form, and the files of Go and other profilers. */
#pragma once

#include "analyzer/read/input/reading.h"

bool pprof_recognise(struct span head);
bool pprof_read(struct reading *reading, struct error *err);
