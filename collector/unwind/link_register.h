/* What a walk needs only on a processor whose calls leave the return address in a register. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/elf/address_space.h"
#include "collector/unwind/walk.h"

/* For strip_signature, which has cleared the bits that no kernel gives to addresses. */
uint64_t strip_wide_signature(const struct address_space *space, uint64_t address);

/* A return address without the signature that it may have in its high bits. */
static inline uint64_t strip_signature(const struct arch *arch, const struct address_space *space,
                                       uint64_t address)
{
    uint64_t mask = arch->code_address_mask;
    return mask == UINT64_MAX ? address : strip_wide_signature(space, address & mask);
}

/* A callee's record does not show where its frame ends, and so where this one begins. If this frame
 * has a record too, gives the walk with the stack pointer that follows from that. */
bool find_stack_by_record(const struct arch *arch, const struct rule *rule, const struct walk *walk,
                          struct walk *exact);

/* Whether the step read a record of zeros, by which the calling convention ends a stack. */
bool is_last_record(const struct arch *arch, const struct rule *rule, const struct walk *walk,
                    const struct walk *caller);

/* For a sample that has the link register and no stack, as `perf record -g` takes it. Moves the
 * walk to the caller, if the rule says that the register still holds the return address. */
bool take_link_register(const struct arch *arch, const struct rule *rule, struct walk *walk);
