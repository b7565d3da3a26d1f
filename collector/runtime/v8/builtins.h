/* V8's builtins: its interpreter, its stubs and functions such as Array.prototype.map. They are one
 * block in node's file, which V8 maps or copies again beside the code that it compiles. */
#pragma once

#include "collector/runtime/runtime.h"

struct v8_builtins {
    uint64_t start; /* in the module: the block, and a little on either side */
    uint64_t end;
    uint64_t block;       /* where it starts exactly, once a copy has shown that; otherwise 0 */
    uint64_t fingerprint; /* of the first bytes that were last searched for */
    uint64_t last_copy;   /* in the process */
};

/* False if the module has no such block. */
bool v8_builtins_find(struct v8_builtins *builtins, struct module *module);

/* The module's own address for one in the process, if that is in the block or in a copy of it.
 * Otherwise 0. */
uint64_t v8_builtins_address(struct v8_builtins *builtins, const struct runtime_target *target,
                             const struct mapping *mapping, uint64_t address);
