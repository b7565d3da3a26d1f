/* Makes a rule of what libdw reads from .eh_frame or .debug_frame. */
#pragma once

#include "collector/arch/arch.h"

/* False if the table, which may be NULL, does not cover the address. */
bool dwarf_rule_find(const struct arch *arch, Dwarf_CFI *table, uint64_t address,
                     struct rule *rule);
