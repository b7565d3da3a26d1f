/* Takes a walk through one frame of the JVM's generated code. */
#pragma once

#include "collector/runtime/hotspot/places.h"

/* Passes for an address outside the code cache. */
enum guide_answer java_frames_step(struct places *places, struct guided_step *guided);
