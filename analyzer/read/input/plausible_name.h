/* Tells a name from a row of a table or a line of a log, for recognising formats that have next to
 * no syntax. */
#pragma once

#include "model/base/span.h"

enum {
    LONGEST_COMMAND = 15
};

/* Whether the text could name a function or a thread: it has no columns, is no label such as
 * "total:", and unless it is as short as a command has no number among its words but the last. */
bool is_plausible_name(struct span text);
