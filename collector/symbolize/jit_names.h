/* Reads the lines of a runtime's perf map: a start and a size in hexadecimal, then a name. */
#pragma once

#include "collector/symbolize/lookup.h"

/* Names each address after the last line that covers it, since runtimes use memory again. */
void jit_names_find(int descriptor, struct lookup *lookup);
/* For the map of a process's parent, which does not say what was written before the fork. Settles
 * each unnamed address that the map covers, and names it if all those lines give one name. */
void jit_names_find_inherited(int descriptor, struct lookup *lookup);
