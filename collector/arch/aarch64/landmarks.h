/* Recognises, by their instructions, pieces of aarch64 code that are written by hand. */
#pragma once

#include "collector/arch/arch.h"

/* As in struct arch. */
struct rule a64_landmark_rule(struct code_window *code, uint64_t address);
bool a64_in_process_entry(struct code_window *code, uint64_t entry, uint64_t address);
uint64_t a64_result_receiver(struct code_window *code, uint64_t return_address);
