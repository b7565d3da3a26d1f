/* One step by libunwind, over our copy of the stack and a module's .eh_frame. It follows rules
 * that have no compact form, and is the reference for those that have. */
#pragma once

#include "collector/unwind/step.h"

struct libunwind_stepper;
/* A module's .eh_frame, with the index that libunwind needs and static programs lack. */
struct libunwind_table;

/* The libunwind that we link knows only the host's processor, and cannot take the signature off a
 * return address in a copy of the stack. Take no step without asking this. */
bool libunwind_can_step(const struct arch *arch);

struct libunwind_stepper *libunwind_stepper_new(const struct arch *arch, struct error *err);
void libunwind_stepper_free(struct libunwind_stepper *stepper);

/* `section` may be NULL. */
struct libunwind_table *libunwind_table_new(Elf *elf, Elf_Scn *section);
void libunwind_table_free(struct libunwind_table *table);

/* `is_signal` says that the caller was interrupted, and has all its registers saved. */
struct unwind_step libunwind_step(struct libunwind_stepper *stepper,
                                  const struct libunwind_table *table, uint64_t bias,
                                  bool is_signal, const struct stack_copy *stack,
                                  const struct walk *walk, struct walk *caller);
