/* Reads the lines of a runtime's perf map: a start and a size in hexadecimal, then a name. */
#pragma once

#include "collector/symbolize/lookup.h"

/* Names each address after the last line that covers it, since runtimes use memory again. */
void jit_names_find(int descriptor, struct lookup *lookup);
