/* One step by libunwind, over our copy of the stack and a module's .eh_frame. It follows rules
 * that have no compact form, and is the reference for those that have. */
#pragma once

#include "collector/unwind/rule.h"

struct general_unwinder;
/* A module's .eh_frame, with the index that libunwind needs and static programs lack. */
struct general_table;

struct general_unwinder *general_unwinder_new(struct error *err);
void general_unwinder_free(struct general_unwinder *unwinder);

/* `section` may be NULL. */
struct general_table *general_table_new(Elf *elf, Elf_Scn *section);
void general_table_free(struct general_table *table);

/* `is_signal` says that the caller was interrupted, and has all its registers saved. */
struct step general_step(struct general_unwinder *unwinder, const struct general_table *table,
                         uint64_t bias, bool is_signal, const struct stack_copy *stack,
                         const struct walk *walk, struct walk *caller);
