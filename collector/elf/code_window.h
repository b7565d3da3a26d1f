/* Reads a module's instructions, a window at a time. What cannot be read is zeros. */
#pragma once

#include "collector/arch/arch.h"
#include "collector/elf/module.h"

enum {
    CODE_MARGIN = 32,
    CODE_WINDOW = 1024,
};

/* Set `module`, and leave the rest zero. */
struct code {
    struct module *module;
    bool filled;
    uint64_t start;
    uint8_t bytes[CODE_WINDOW];
};

/* CODE_MARGIN bytes can be read on either side of the result, until the next call. */
const uint8_t *code_at(struct code *code, uint64_t address);
/* Where the call before the return address goes; 0 unless that is written in the instruction. */
uint64_t code_direct_callee(struct code *code, uint64_t return_address);
