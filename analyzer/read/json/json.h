/* Profiles in JSON: speedscope's, V8's .cpuprofile, and the Firefox Profiler's. */
#pragma once

#include "analyzer/read/input/reading.h"

bool json_profile_recognise(struct span head);
bool json_profile_read(struct reading *reading, struct error *err);
