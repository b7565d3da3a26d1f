/* All that is kept for one process that runs V8. Its threads' heaps share it. */
#pragma once

#include "collector/runtime/v8/builtin_names.h"
#include "collector/runtime/v8/processor.h"
#include "collector/runtime/v8/sites.h"

struct v8_reader {
    const struct runtime_target *target;
    const struct v8_processor *processor;
    struct v8_heap heap;
    struct v8_builtins builtins;
    struct v8_builtin_names builtin_names;
    struct v8_sites sites;
    struct pair_set roles; /* return addresses in builtins, and what each has been seen to be */
};

/* For a processor that v8_processor_find knows. */
struct v8_reader *v8_reader_new(const struct runtime_target *target, const struct v8_layout *layout,
                                const struct v8_builtins *builtins);
void v8_reader_free(struct v8_reader *reader);

/* The value of a register with that DWARF number, or 0 if the walk does not know it. */
uint64_t v8_register(const struct v8_reader *reader, const struct walk *walk, uint8_t number);
