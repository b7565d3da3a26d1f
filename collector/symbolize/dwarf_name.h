/* The full name of a function that DWARF describes. */
#pragma once

#include "model/base/text.h"

#include <elfutils/libdw.h>

/* Appends its mangled name, or where it has none, its name within its namespaces and classes. */
void dwarf_name_function(Dwarf_Die *function, struct text *name);
