/* How to get from the frame at one address to its caller, in a form that is quick to apply. */
#pragma once

#include "collector/arch/registers.h"

enum {
    BASE_CFA = REGISTER_NONE + 1, /* DWARF's canonical frame address: the caller's stack pointer */
    RULE_LOCATION_LIMIT = CALL_REGISTER_LIMIT,
};

/* A register or BASE_CFA, plus an offset; or, if `loaded`, the word at that address. */
struct value_location {
    int32_t offset;
    uint8_t base;
    bool loaded;
    uint8_t target; /* the caller's register that this is the value of */
};

enum rule_kind {
    RULE_NONE,
    RULE_COMPACT,      /* `cfa` and the locations describe the whole step */
    RULE_LIBUNWIND,    /* libunwind has to read the table */
    RULE_SIGNAL,       /* the kernel saved the interrupted registers here */
    RULE_CLONE_RETURN, /* outermost in a new thread, compact in its parent */
    RULE_OUTERMOST,
};

/* A frame record is the caller's frame pointer and the return address, stored side by side. */
struct rule {
    enum rule_kind kind;
    bool inferred;      /* from the instructions, not from a table: check where it leads */
    bool tentative;     /* inferred, though no path through the instructions reached a return */
    bool frame_pointer; /* the frame pointer is known to point at this frame's record */
    bool frameless;     /* it points at the caller's record, so frame pointers skip the caller */
    bool at_start;      /* the return address was planted: it follows no call */
    bool interrupts;    /* the caller made no call, but stands at any of its instructions */
    uint8_t location_count;
    uint32_t kept; /* the registers that still hold the caller's values */
    /* If every location is a word saved below the CFA: which registers, and within how many bytes
     * of it. Otherwise 0. */
    uint32_t pushed;
    uint32_t pushed_size;
    int32_t cfa_addend; /* added to `cfa` after it is loaded */
    struct value_location cfa;
    struct value_location locations[RULE_LOCATION_LIMIT];
};

/* Says where the caller's register `target` is. False, leaving the rule as it was, if the rule is
 * full or a caller cannot know that register. */
bool rule_add_location(struct rule *rule, uint8_t target, struct value_location location);
/* Where the caller's register `target` is, or NULL if the rule does not say. */
const struct value_location *rule_location(const struct rule *rule, uint8_t target);
/* Whether the return address is still in a register, where a call left it. */
bool rule_returns_by_register(const struct rule *rule);
/* Sets `pushed`, for a rule that is finished. */
void rule_find_pushed(struct rule *rule);
