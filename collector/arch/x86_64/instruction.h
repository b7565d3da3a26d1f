/* Decodes x86-64 instructions, as far as unwinding needs: their lengths, and their effects. */
#pragma once

#include "collector/arch/registers.h"
#include "collector/elf/code_window.h"

enum {
    X86_LONGEST_INSTRUCTION = 15
};

/* What an instruction does to the flow of control, the stack pointer and the frame pointer. */
enum effect {
    EFFECT_NONE,
    EFFECT_PADDING,
    EFFECT_SET,   /* target = source + amount; a source of REGISTER_NONE is any other value */
    EFFECT_LOAD,  /* target = [source + amount] */
    EFFECT_STORE, /* [target + amount] = source */
    EFFECT_PUSH,  /* source */
    EFFECT_POP,   /* target */
    EFFECT_LEAVE, /* sets the stack pointer to the frame pointer, and pops that */
    EFFECT_CALL,
    EFFECT_JUMP,   /* by `amount`, from the instruction's end */
    EFFECT_BRANCH, /* likewise, or not at all */
    EFFECT_COMPUTED_JUMP,
    EFFECT_RETURN, /* or a tail call through a linker's table */
    EFFECT_STOP,   /* a trap, or no instruction at all */
};

/* Registers are REGISTER_STACK, REGISTER_FRAME or REGISTER_NONE. */
struct instruction {
    enum effect effect;
    uint8_t length;
    uint8_t target;
    uint8_t source;
    int64_t amount;
};

/* Twice X86_LONGEST_INSTRUCTION bytes can be read. */
struct instruction x86_decode(const uint8_t *code);

/* As in struct arch. */
bool x86_follows_call(struct code_window *code, uint64_t address);
uint64_t x86_direct_callee(struct code_window *code, uint64_t return_address);
