/* Finds an instruction's line in a code object's co_linetable. */
#pragma once

#include "collector/elf/bytes.h"

/* Both give 0 for an instruction that has no line, or lies beyond the table. `instruction` counts
 * code units. */
uint32_t python_line_3_10(struct bytes table, int32_t first_line, int32_t instruction);
uint32_t python_line_since_3_11(struct bytes table, int32_t first_line, int32_t instruction);
