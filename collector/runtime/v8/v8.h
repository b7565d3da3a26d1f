/* JavaScript in node, whose engine is V8. */
#pragma once

#include "collector/runtime/runtime.h"

extern const struct runtime V8_RUNTIME;
