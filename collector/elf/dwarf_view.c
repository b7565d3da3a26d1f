#include "collector/elf/dwarf_view.h"

#include "model/base/memory.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct wanted_section {
    char name[24];
    enum dwarf_purpose purpose;
} WANTED[] = {
    {".debug_frame", DWARF_FOR_UNWINDING},    {".debug_info", DWARF_FOR_NAMING},
    {".debug_abbrev", DWARF_FOR_NAMING},      {".debug_aranges", DWARF_FOR_NAMING},
    {".debug_addr", DWARF_FOR_NAMING},        {".debug_line", DWARF_FOR_NAMING},
    {".debug_line_str", DWARF_FOR_NAMING},    {".debug_str", DWARF_FOR_NAMING},
    {".debug_str_offsets", DWARF_FOR_NAMING}, {".debug_ranges", DWARF_FOR_NAMING},
    {".debug_rnglists", DWARF_FOR_NAMING},
};

enum {
    NAMES_INDEX = 1,
    FIRST_INDEX = 2,
};

/* An ELF file of headers alone, whose sections are then pointed at the real bytes. */
struct skeleton {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_INDEX + COUNT_OF(WANTED)];
    char names[1 + COUNT_OF(WANTED)][sizeof WANTED[0].name];
};

struct dwarf_view {
    struct skeleton skeleton;
    struct section sections[COUNT_OF(WANTED)];
    size_t count;
    Elf *elf;
    Dwarf *dwarf;
    struct dwarf_view *of_unit; /* the open one, if it has a view of its own */
};

static void start_skeleton(struct skeleton *skeleton, const GElf_Ehdr *original)
{
    skeleton->header = (Elf64_Ehdr){.e_type = ET_DYN,
                                    .e_machine = original->e_machine,
                                    .e_version = EV_CURRENT,
                                    .e_shoff = offsetof(struct skeleton, sections),
                                    .e_ehsize = sizeof(Elf64_Ehdr),
                                    .e_shentsize = sizeof(Elf64_Shdr),
                                    .e_shnum = FIRST_INDEX,
                                    .e_shstrndx = NAMES_INDEX};
    memcpy(skeleton->header.e_ident, original->e_ident, EI_NIDENT);
    skeleton->header.e_ident[EI_CLASS] = ELFCLASS64;
    skeleton->sections[NAMES_INDEX] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                                   .sh_offset = offsetof(struct skeleton, names),
                                                   .sh_size = sizeof skeleton->names};
}

static void add_section(struct dwarf_view *view, const char *name, struct section section)
{
    view->sections[view->count++] = section;
    snprintf(view->skeleton.names[view->count], sizeof WANTED[0].name, "%s", name);
    view->skeleton.sections[view->skeleton.header.e_shnum++] =
        (Elf64_Shdr){.sh_name = (Elf64_Word)(view->count * sizeof WANTED[0].name),
                     .sh_type = SHT_PROGBITS,
                     .sh_size = 1};
}

static bool point_at(Elf_Data *data, struct bytes bytes)
{
    if (data) {
        data->d_buf = (void *)bytes.start;
        data->d_size = bytes.size;
    }
    return data != NULL;
}

static bool open_skeleton(struct dwarf_view *view)
{
    view->elf = elf_memory((char *)&view->skeleton, sizeof view->skeleton);
    for (size_t i = 0; i < view->count; i++) {
        /* Which of the two libdw reads depends on its version. */
        Elf_Scn *section = elf_getscn(view->elf, FIRST_INDEX + i);
        if (!point_at(elf_getdata(section, NULL), view->sections[i].bytes) ||
            !point_at(elf_rawdata(section, NULL), view->sections[i].bytes)) {
            return false;
        }
    }
    view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
    return view->dwarf != NULL;
}

static struct dwarf_view *start_view(Elf *file)
{
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file, &header)) {
        return NULL;
    }
    struct dwarf_view *view = memory_new(1, sizeof *view);
    start_skeleton(&view->skeleton, &header);
    return view;
}

static struct dwarf_view *finish_view(struct dwarf_view *view)
{
    if (!view || view->count == 0 || !open_skeleton(view)) {
        dwarf_view_free(view);
        return NULL;
    }
    return view;
}

struct dwarf_view *dwarf_view_new(Elf *file, enum dwarf_purpose purpose,
                                  struct section_cache *cache)
{
    struct dwarf_view *view = start_view(file);
    for (size_t i = 0; view && i < COUNT_OF(WANTED); i++) {
        const char *name = WANTED[i].name;
        if (WANTED[i].purpose != purpose || !section_stored_bytes(section_find(file, name)).size) {
            continue;
        }
        struct section section = section_cache_read(cache, file, name);
        if (!section.bytes.start) {
            dwarf_view_free(view);
            return NULL;
        }
        add_section(view, name, section);
    }
    return finish_view(view);
}

struct dwarf_view *dwarf_view_of_parts(Elf *file, const struct dwarf_part *parts, size_t count)
{
    struct dwarf_view *view = start_view(file);
    for (size_t i = 0; view && i < count; i++) {
        if (parts[i].bytes.size > 0) {
            add_section(view, parts[i].name, (struct section){.bytes = parts[i].bytes});
        }
    }
    return finish_view(view);
}

static void free_alone(struct dwarf_view *view)
{
    if (!view) {
        return;
    }
    dwarf_end(view->dwarf);
    elf_end(view->elf);
    for (size_t i = 0; i < view->count; i++) {
        section_release(&view->sections[i]);
    }
    free(view);
}

void dwarf_view_free(struct dwarf_view *view)
{
    free_alone(view ? view->of_unit : NULL);
    free_alone(view);
}

static bool leads_out_of_unit(uint64_t form)
{
    return form == DW_FORM_ref_addr || form == DW_FORM_ref_sig8 || form == DW_FORM_indirect ||
           form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8 || form == DW_FORM_strp_sup ||
           form == DW_FORM_GNU_ref_alt || form == DW_FORM_GNU_strp_alt;
}

/* Goes by the forms that the unit's abbreviations allow. */
static bool stands_alone(struct bytes abbreviations)
{
    while (bytes_take_varint(&abbreviations, false) != 0) {
        bytes_take_varint(&abbreviations, false); /* the tag */
        bytes_take_byte(&abbreviations);          /* whether it has children */
        for (uint64_t form = 1; form != 0;) {
            bytes_take_varint(&abbreviations, false); /* the attribute */
            form = bytes_take_varint(&abbreviations, false);
            if (leads_out_of_unit(form)) {
                return false;
            }
            if (form == DW_FORM_implicit_const) {
                bytes_take_varint(&abbreviations, true);
            }
        }
    }
    return true;
}

static struct dwarf_view *view_unit(const struct dwarf_view *whole, Dwarf_Off start, Dwarf_Off end)
{
    struct dwarf_part parts[COUNT_OF(WANTED)];
    for (size_t i = 0; i < whole->count; i++) {
        parts[i] = (struct dwarf_part){whole->skeleton.names[1 + i], whole->sections[i].bytes};
        if (strcmp(parts[i].name, ".debug_info") == 0) {
            struct bytes rest = bytes_from(parts[i].bytes, start);
            parts[i].bytes = bytes_take(&rest, end - start);
        }
    }
    return dwarf_view_of_parts(whole->elf, parts, whole->count);
}

/* To reach a unit, libdw sets up all those before it, and keeps whatever it reads. So a unit that
 * refers to no other is shown to it alone. */
bool dwarf_view_open_unit(struct dwarf_view *view, Dwarf_Off offset, Dwarf_Die *unit)
{
    free_alone(view->of_unit);
    view->of_unit = NULL;
    Dwarf_Off end = 0;
    size_t header_size = 0;
    Dwarf_Off abbreviations = 0;
    if (dwarf_nextcu(view->dwarf, offset, &end, &header_size, &abbreviations, NULL, NULL) != 0) {
        return false;
    }
    if (!stands_alone(bytes_from(dwarf_view_bytes(view, ".debug_abbrev"), abbreviations))) {
        return dwarf_offdie(view->dwarf, offset + header_size, unit) != NULL;
    }
    view->of_unit = view_unit(view, offset, end);
    return view->of_unit && dwarf_offdie(view->of_unit->dwarf, header_size, unit);
}

Dwarf *dwarf_view_dwarf(const struct dwarf_view *view)
{
    return view ? view->dwarf : NULL;
}

struct bytes dwarf_view_bytes(const struct dwarf_view *view, const char *name)
{
    for (size_t i = 0; i < view->count; i++) {
        if (strcmp(view->skeleton.names[1 + i], name) == 0) {
            return view->sections[i].bytes;
        }
    }
    return (struct bytes){0};
}
