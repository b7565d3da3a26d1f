/* Split DWARF: a program keeps a skeleton of each unit, with its lines and addresses, and the
 * unit's entries are in a .dwo file or in the program's .dwp package. libdw can pair them, but it
 * would open any path that the program names, in our root. */
#pragma once

#include "collector/elf/debug_file.h"
#include "collector/elf/dwarf_view.h"

struct split_dwarf;

/* `search` is for the program, and `skeletons` is its DWARF. Borrows both, and opens nothing yet.
 */
struct split_dwarf *split_dwarf_new(const struct debug_search *search,
                                    const struct dwarf_view *skeletons);
void split_dwarf_free(struct split_dwarf *split);

bool split_dwarf_is_skeleton(Dwarf_Die *unit);
/* Gives the first entry of the skeleton's unit, which is valid until the next call. False if the
 * unit is no skeleton, or if no file has a unit of the same id. */
bool split_dwarf_open_unit(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *unit);
/* As dwarf_ranges, for an entry of the open unit. */
ptrdiff_t split_dwarf_ranges(const struct split_dwarf *split, Dwarf_Die *entry, ptrdiff_t position,
                             uint64_t *base, uint64_t *start, uint64_t *end);

/* The .dwo file of the first skeleton whose unit could not be opened, or NULL. It lives as long as
 * the skeletons. */
const char *split_dwarf_missing(const struct split_dwarf *split);
