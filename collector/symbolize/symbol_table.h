/* Finds the ELF symbols that cover some addresses, in one pass over an unsorted table. */
#pragma once

#include "collector/symbolize/naming.h"

#include <libelf.h>

/* All zeros is none. */
struct symbol {
    const char *name;       /* in the ELF file's memory */
    const char *other_name; /* of another symbol for the same code, or NULL */
    uint64_t start;
    uint64_t size;
    uint8_t binding;
    bool outdated; /* an old version, kept for programs that were linked against it */
};

/* Improves `symbols[i]`, the best so far for `namings[i]`, from the tables of `source`, which may
 * be NULL. `code` is the file that was mapped. */
void symbol_table_search(Elf *source, Elf *code, const struct naming *namings, size_t count,
                         struct symbol *symbols);
