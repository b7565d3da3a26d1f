/* Names builtins where the file has no symbols for them, as Debian's has not. V8 has a table of
 * their names, and each isolate has one of their addresses. Neither has a symbol, but nothing else
 * is a run of over a thousand such pointers. */
#pragma once

#include "collector/runtime/v8/builtins.h"

struct v8_builtin {
    uint64_t address; /* the module's own */
    size_t name;      /* an offset in `names` */
};

/* All zeros is not yet read. */
struct v8_builtin_names {
    unsigned tries;
    ARRAY(struct v8_builtin) sorted;
    struct text names;
};

/* Reads the tables, unless that is done or needless. `root` is V8's root register, or 0. */
void v8_builtin_names_read(struct v8_builtin_names *names, struct v8_builtins *builtins,
                           const struct runtime_target *target, const struct address_space *space,
                           uint64_t root);
/* As its symbol would be. NULL if there is none for the address, which is the module's own. */
const char *v8_builtin_name(const struct v8_builtin_names *names, uint64_t address);
void v8_builtin_names_release(struct v8_builtin_names *names);
