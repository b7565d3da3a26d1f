/* Turns a tally into a profile. Each distinct address is looked up once. */
#pragma once

#include "collector/runtime/runtime_frames.h"
#include "collector/stacks/tally.h"
#include "collector/symbolize/kernel/kallsyms.h"
#include "collector/symbolize/symbolizer.h"
#include "model/profile.h"

/* Each weight is divided by `divisor`. */
struct profile *tally_name(const struct tally *tally, struct symbolizer *symbolizer,
                           struct kallsyms *kallsyms, const struct runtime_frames *runtime_frames,
                           uint64_t divisor);
