/* The runtimes that are recognised. */
#pragma once

#include "collector/runtime/runtime.h"

/* Ends with NULL. */
extern const struct runtime *const SUPPORTED_RUNTIMES[];
