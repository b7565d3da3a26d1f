/* Recognises, by their bytes, pieces of code that the C libraries write by hand. */
#pragma once

#include "collector/arch/rule.h"
#include "collector/elf/code_window.h"

/* As in struct arch. */
struct rule x86_landmark_rule(struct code_window *code, uint64_t address);
bool x86_in_process_entry(struct code_window *code, uint64_t entry, uint64_t address);
bool x86_follows_exit_jump_setup(struct code_window *code, uint64_t address);
uint64_t x86_result_receiver(struct code_window *code, uint64_t return_address);
