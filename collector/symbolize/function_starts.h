/* Where functions begin, by the unwind tables, which stripping leaves in place. */
#pragma once

#include "model/base/memory.h"

#include <libelf.h>
#include <stdint.h>

/* All zeros is not yet read. */
struct function_starts {
    bool read;
    ARRAY(uint64_t) addresses;
};

/* The last start at or below the address, or 0. The first call reads the file's .eh_frame. */
uint64_t function_starts_before(struct function_starts *starts, Elf *elf, uint64_t address);
void function_starts_release(struct function_starts *starts);
