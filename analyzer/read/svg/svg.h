/* Flame graphs: ours from the profile that they carry, and any other from its boxes. */
#pragma once

#include "analyzer/read/input/reading.h"

bool svg_recognise(struct span head);
bool svg_read(struct reading *reading, struct error *err);
