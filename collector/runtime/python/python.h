/* CPython 3.10 to 3.14. */
#pragma once

#include "collector/runtime/runtime.h"

extern const struct runtime PYTHON_RUNTIME;
