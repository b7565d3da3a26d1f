/* Knows the calls by which a C library runs `main` and a thread's function. Where the library has
 * no frame pointers, a chain of them ends there. Needs no names that stripping removes. */
#pragma once

#include "collector/arch/arch.h"

bool starts_thread(const struct arch *arch, struct module *module, uint64_t return_address);
