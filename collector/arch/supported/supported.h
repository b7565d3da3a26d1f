/* Chooses among the processors that we support. */
#pragma once

#include "collector/arch/arch.h"
#include "model/base/error.h"

/* By uname's name for it, which perf.data also uses. NULL if it is not supported. */
const struct arch *arch_named(const char *name);
/* The one whose code an ELF file holds. NULL if it is not supported, or `elf` is NULL. */
const struct arch *arch_of_elf(Elf *elf);
/* The one that we run on. NULL if it is not supported. */
const struct arch *arch_of_host(void);
/* As arch_of_host, for a caller that cannot go on without it. */
const struct arch *arch_require_host(struct error *err);
