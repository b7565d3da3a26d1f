/* Turns machine code into text with capstone, in the syntax of objdump and perf. */
#pragma once

#include "collector/arch/arch.h"
#include "model/disassembly.h"

struct disassembler;

struct disassembler *disassembler_new(const struct arch *arch, struct error *err);
void disassembler_free(struct disassembler *disassembler);

/* The instruction at the address, without frames. One that capstone does not know has its bytes for
 * text. `target` gets the address to which it calls or always jumps, or 0. */
struct decoded_instruction disassembler_read(struct disassembler *disassembler,
                                             struct code_window *code, uint64_t address,
                                             uint64_t *target);
