/* libdw's handle on some of a file's DWARF sections. Given the file itself, libdw would inflate
 * every section with zlib, and would open any path that the file names. */
#pragma once

#include "collector/elf/section_cache.h"

#include <elfutils/libdw.h>

struct dwarf_view;

enum dwarf_purpose {
    DWARF_FOR_UNWINDING = 1,
    DWARF_FOR_NAMING = 2,
};

/* NULL if a section is damaged, or there is none. The file outlives the view. `cache` may be
 * NULL. */
struct dwarf_view *dwarf_view_new(Elf *file, enum dwarf_purpose purpose,
                                  struct section_cache *cache);

struct dwarf_part {
    const char *name; /* of a section that is read for naming */
    struct bytes bytes;
};

/* A view of bytes that the caller has chosen, and which outlive it. No name occurs twice. */
struct dwarf_view *dwarf_view_of_parts(Elf *file, const struct dwarf_part *parts, size_t count);
void dwarf_view_free(struct dwarf_view *view);

/* Gives the first entry of the unit at an offset, which is valid until the next call. */
bool dwarf_view_open_unit(struct dwarf_view *view, Dwarf_Off offset, Dwarf_Die *unit);

/* NULL for NULL. */
Dwarf *dwarf_view_dwarf(const struct dwarf_view *view);
/* None if the view lacks the section. */
struct bytes dwarf_view_bytes(const struct dwarf_view *view, const char *name);
