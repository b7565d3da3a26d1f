/* What a recording has to go without, such as kernel stacks, each with its remedy. */
#pragma once

#include "model/base/error.h"
#include "model/base/memory.h"

struct warnings {
    ARRAY(struct error) list;
};
