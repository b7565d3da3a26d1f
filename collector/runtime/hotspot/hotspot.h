/* Java's frames, from the tables of a HotSpot JVM. */
#pragma once

#include "collector/runtime/runtime.h"

extern const struct runtime HOTSPOT_RUNTIME;
