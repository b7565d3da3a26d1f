/* The shape of an aarch64 frame. A call leaves the return address in x30 and the stack as it is. A
 * function that calls others saves x29 and x30 side by side and points x29 at them, but that record
 * can lie anywhere in its frame: gcc puts it at the bottom, and clang near the top. */
#pragma once

#include "collector/arch/aarch64/registers.h"

/* The rule at a function's first instruction, and throughout one that leaves the stack alone. */
struct rule a64_leaf_rule(void);
/* For a frame whose record is at `base` + `record`, and whose CFA is `base` + `size`. */
struct rule a64_record_rule(uint8_t base, int32_t record, int32_t size);

/* As in struct arch. */
struct rule a64_frame_pointer_rule(void);
bool a64_keeps_frame_pointer(const struct rule *rule);
bool a64_hides_caller(const struct rule *rule);
uint64_t a64_record_address(const struct rule *rule, uint64_t cfa);
