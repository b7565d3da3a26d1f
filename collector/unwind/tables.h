/* A module's unwind tables. Finds the rule for an address in the best source that covers it. */
#pragma once

#include "collector/unwind/libunwind_step.h"

struct tables;

struct tables *tables_new(const struct arch *arch, struct module *module);
void tables_free(struct tables *tables);

/* `address` is the module's own: the next instruction, or a return address if `at_call`. */
struct rule tables_find_rule(struct tables *tables, uint64_t address, bool at_call);
/* Whether .eh_frame covers the address, which lies inside an instruction. */
bool tables_have_eh_frame(struct tables *tables, uint64_t address);
Dwarf_CFI *tables_eh_frame(const struct tables *tables);
const struct libunwind_table *tables_libunwind(struct tables *tables);

/* The start of the Go function that was called from before `return_address`, or failing that, of
 * the one that holds the closure's source. 0 if neither can be told. */
uint64_t tables_go_caller(struct tables *tables, uint64_t return_address, uint64_t closure);
