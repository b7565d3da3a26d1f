/* Takes a walk through the frames of V8's code. */
#pragma once

#include "collector/runtime/v8/reader.h"

enum guide_answer v8_step(struct v8_reader *reader, struct guided_step *step);
