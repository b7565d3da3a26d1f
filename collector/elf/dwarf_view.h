/* libdw's handle on some of a file's DWARF sections. Given the file itself, libdw would inflate
 * every section with zlib, and would open any path that the file names. */
#pragma once

#include "collector/elf/section.h"

#include <elfutils/libdw.h>

struct dwarf_view;

enum dwarf_purpose {
    DWARF_FOR_UNWINDING = 1,
    DWARF_FOR_NAMING = 2,
};

/* NULL if a section is damaged, or there is none. The file outlives the view. */
struct dwarf_view *dwarf_view_new(Elf *file, enum dwarf_purpose purpose);
void dwarf_view_free(struct dwarf_view *view);

/* NULL for NULL. */
Dwarf *dwarf_view_dwarf(const struct dwarf_view *view);
