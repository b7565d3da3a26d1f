/* The fields that `perf script` prints after a sample's frames, for which we have no use. */
#pragma once

#include "model/base/span.h"

/* A one-line sample without its registers, branches, instruction or IPC. */
struct span without_extras(struct span line);
/* Whether the line holds only such fields, as it does after a call chain, or source code. */
bool is_line_of_extras(struct span line);
