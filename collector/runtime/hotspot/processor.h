/* How HotSpot uses each processor. Registers have DWARF's numbers. */
#pragma once

#include "collector/arch/arch.h"

enum {
    FLOW_BYTES = 32, /* that `decode` may read */
    ON_STACK = 255,  /* in place of a register: a return address as a call left it */
    HANDOVER_LIMIT = 3,
};

enum flow_kind {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_RETURN,
    FLOW_ENDS, /* a computed jump, or a trap */
};

/* Where control goes from one instruction. */
struct flow {
    enum flow_kind kind;
    uint8_t length;
    int64_t distance; /* from its start to its target; 0 if that is not written in it */
};

/* Where the caller is to be found while the interpreter is between two frames. */
struct handover {
    uint8_t return_address;
    uint8_t stack_pointer; /* 0 ends a list */
};

struct jvm_processor {
    uint16_t elf_machine;
    struct flow (*decode)(const uint8_t *code);

    /* The interpreter. */
    uint8_t method_register;
    uint8_t bytecode_register;
    int8_t bytecode_slot;     /* in words, from the frame pointer */
    uint8_t unfinished_words; /* below the frame pointer, at most, while a frame is being built */
    struct handover entering[HANDOVER_LIMIT];
    struct handover leaving[HANDOVER_LIMIT];
};

/* NULL for one that is not supported. */
const struct jvm_processor *jvm_processor_of(const struct arch *arch);
