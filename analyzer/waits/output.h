/* `report --waits`: the longest waits, with a thread's normal idling set apart. */
#pragma once

#include "analyzer/output/input_set.h"

enum {
    USUAL_WAITS = 20
};

/* Of the first of the inputs. `top` is the most waits, and 0 lists all, the idle ones too. Writes
 * nothing if it fails. */
bool waits_write(const struct input_set *inputs, size_t top, const struct printout *out,
                 struct error *err);
