/* Finds where a function begins in an ELF file, for a uprobe. */
#pragma once

#include "model/base/error.h"
#include "model/base/memory.h"

#include <stdint.h>

/* Offsets in the file, each once. Free `offsets.items` when done. */
struct function_entries {
    ARRAY(uint64_t) offsets;
};

/* `function` is a symbol, or a name as profiles show it. Overloads, static functions of one name
 * and the compiler's specialised copies each have an entry. The file's debug file is searched too.
 */
bool function_entries_find(struct function_entries *entries, int file, const char *path,
                           const char *function, struct error *err);
