/* Steps through the frames of the JVM's interpreter. */
#pragma once

#include "collector/runtime/hotspot/callers.h"

/* Adds the frame's method, if that can be told, and says whether its caller was found. */
bool interpreter_step(struct java_step *step, enum codelet_kind codelet);
