/* The full name of a function that DWARF describes. */
#pragma once

#include "model/base/text.h"

#include <elfutils/libdw.h>

/* NULL if it has none. */
const char *dwarf_name_mangled(Dwarf_Die *function);
/* Appends its name within its namespaces, classes and functions; nothing if it has no name. */
void dwarf_name_in_scopes(Dwarf_Die *function, struct text *name);
