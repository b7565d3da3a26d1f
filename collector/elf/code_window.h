/* Reads a module's instructions, a window at a time. What cannot be read is zeros. */
#pragma once

#include "collector/elf/module.h"

enum {
    CODE_MARGIN = 32,
    CODE_WINDOW = 1024,
};

/* Set `module`, and leave the rest zero. */
struct code_window {
    struct module *module;
    bool filled;
    uint64_t start;
    uint8_t bytes[CODE_WINDOW];
};

/* CODE_MARGIN bytes can be read on either side of the result, until the next call. */
const uint8_t *code_at(struct code_window *code, uint64_t address);
