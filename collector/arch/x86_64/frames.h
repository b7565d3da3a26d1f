/* The shape of an x86-64 frame. A call pushes the return address, so that is the word below the
 * CFA. A function that keeps a frame pointer pushes the caller's next, which completes the record.
 */
#pragma once

#include "collector/arch/rule.h"

enum {
    X86_RECORD_SIZE = 2 * ARCH_WORD
};

/* A compact rule whose CFA is `base` + `size`. It has room for more locations. */
struct rule x86_rule_of_size(uint8_t base, int32_t size);

/* As in struct arch. */
struct rule x86_frame_pointer_rule(void);
bool x86_keeps_frame_pointer(const struct rule *rule);
bool x86_hides_caller(const struct rule *rule);
uint64_t x86_record_address(const struct rule *rule, uint64_t cfa);
