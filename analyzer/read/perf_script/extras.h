/* The fields that `perf script` prints after a sample's frames, for which we have no use. */
#pragma once

#include "model/base/span.h"

/* A sample of one line, up to its registers, branches, instruction or IPC. */
struct span without_extras(struct span line);
/* After a call chain they have a line of their own, as does source code. */
bool is_line_of_extras(struct span line);
