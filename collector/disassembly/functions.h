/* Disassembles the functions that hold some addresses of a recorded program, and gives each
 * instruction its source line. */
#pragma once

#include "collector/disassembly/file_search.h"
#include "model/disassembly.h"

/* `addresses` are ascending and distinct, and each lies within an instruction. Release the
 * disassembly even after a failure. */
bool disassemble_functions(struct disassembly *disassembly, struct file_search *search,
                           struct wanted_file program, const uint64_t *addresses, size_t count,
                           struct error *err);
