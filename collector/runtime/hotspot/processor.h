/* How HotSpot uses each processor. Registers have DWARF's numbers. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/runtime/flow.h"

enum {
    ON_STACK = 255, /* in place of a register: a return address as a call left it */
    HANDOVER_LIMIT = 3,
};

/* Where the caller is to be found while the interpreter is between two frames. */
struct handover {
    uint8_t return_address;
    uint8_t stack_pointer; /* 0 ends a list */
};

struct jvm_processor {
    uint16_t elf_machine;
    flow_decoder *decode;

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
