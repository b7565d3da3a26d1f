/* The sections of an ELF file, inflated where they are compressed. */
#pragma once

#include "collector/elf/image.h"

/* No section is inflated to more than this. */
#define SECTION_SIZE_LIMIT ((size_t)1 << 31)

/* All zeros is none. */
struct section {
    struct bytes bytes;
    bool inflated; /* the bytes are ours, not the file's */
};

/* The section with contents of that name, or NULL. ".debug_x" also finds ".zdebug_x". `elf` may be
 * NULL. */
Elf_Scn *section_find(Elf *elf, const char *name);
/* As they are in the file. `section` may be NULL. */
struct bytes section_stored_bytes(Elf_Scn *section);

/* None where it is missing or damaged. */
struct section section_read(Elf *elf, const char *name);
/* The same, of the last where several have the name. */
struct section section_read_last(Elf *elf, const char *name);
/* Of a section that is an xz stream, as MiniDebugInfo is. */
struct section section_read_xz(Elf *elf, const char *name);
void section_release(struct section *section);
