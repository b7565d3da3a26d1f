/* Decodes as much of an aarch64 instruction as shows its effect on the frame and on control. */
#pragma once

#include "collector/arch/aarch64/registers.h"

enum {
    A64_INSTRUCTION_SIZE = 4
};

enum a64_effect {
    A64_NOTHING,
    A64_CLOBBER,      /* the targets get values that we do not follow */
    A64_CONSTANT,     /* target = amount */
    A64_ADD,          /* target = base + amount */
    A64_ADD_REGISTER, /* target = base + amount * index */
    A64_LOAD,         /* the targets are the words at base + amount */
    A64_STORE,
    A64_BRANCH, /* maybe to `amount` bytes from the instruction */
    /* From here on, control does not pass straight to the next instruction. */
    A64_CALL, /* by `amount`, or else to `base` */
    A64_JUMP,
    A64_COMPUTED_JUMP, /* to `base` */
    A64_RETURN,        /* to `base` */
    A64_STOP,
};

/* Registers have our numbers. Those that are absent, and the zero register, are REGISTER_NONE. */
struct a64_instruction {
    enum a64_effect effect;
    uint8_t targets[2];
    uint8_t base;
    uint8_t index;
    int64_t amount;
    int32_t step; /* what an access to memory adds to `base` afterwards */
};

uint32_t a64_word_at(struct code_window *code, uint64_t address);
struct a64_instruction a64_decode(uint32_t word);
struct a64_instruction a64_instruction_at(struct code_window *code, uint64_t address);
bool a64_changes(struct a64_instruction instruction, uint8_t number);
/* A field of the word, as a signed number. */
int64_t a64_signed_field(uint32_t word, unsigned lowest_bit, unsigned width);

/* As in struct arch. */
bool a64_follows_call(struct code_window *code, uint64_t address);
uint64_t a64_direct_callee(struct code_window *code, uint64_t return_address);
uint64_t a64_last_change(struct code_window *code, uint64_t address, uint8_t number);
