#include "collector/symbolize/plt.h"

#include "collector/arch/supported/supported.h"
#include "collector/elf/section.h"
#include "model/base/memory.h"

#include <string.h>

static const char *const STUB_SECTIONS[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

static bool read_target(Elf *elf, Elf_Scn *relocations, const GElf_Rela *relocation,
                        struct plt_target *target)
{
    if (GELF_R_TYPE(relocation->r_info) == arch_of_elf(elf)->irelative_relocation) {
        *target = (struct plt_target){.resolver = (uint64_t)relocation->r_addend};
        return true;
    }
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *symbols = gelf_getshdr(relocations, &header) ? elf_getscn(elf, header.sh_link) : NULL;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol)) {
        return false;
    }
    *target = (struct plt_target){.name = elf_strptr(elf, header.sh_link, symbol.st_name)};
    return target->name && target->name[0];
}

static bool find_by_number(Elf *elf, int number, struct plt_target *target)
{
    Elf_Scn *section = section_find(elf, ".rela.plt");
    GElf_Rela relocation;
    return gelf_getrela(elf_getdata(section, NULL), number, &relocation) &&
           read_target(elf, section, &relocation, target);
}

static bool find_by_slot(Elf *elf, const char *name, uint64_t slot, struct plt_target *target)
{
    Elf_Scn *section = section_find(elf, name);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; i < INT32_MAX && gelf_getrela(data, i, &relocation); i++) {
        if (relocation.r_offset == slot) {
            return read_target(elf, section, &relocation, target);
        }
    }
    return false;
}

static bool find_target(Elf *elf, const struct plt_stub *stub, struct plt_target *target)
{
    if (stub->numbered) {
        return find_by_number(elf, stub->number, target);
    }
    return find_by_slot(elf, ".rela.plt", stub->slot, target) ||
           find_by_slot(elf, ".rela.dyn", stub->slot, target);
}

static bool is_stub_section(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(STUB_SECTIONS); i++) {
        if (strcmp(name, STUB_SECTIONS[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool plt_find_target(Elf *elf, uint64_t address, struct plt_target *target)
{
    const struct arch *arch = arch_of_elf(elf);
    size_t names = 0;
    if (!arch || elf_getshdrstrndx(elf, &names) != 0) {
        return false;
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            address - header.sh_addr < header.sh_size) {
            struct plt_stub stub;
            return is_stub_section(elf_strptr(elf, names, header.sh_name)) &&
                   arch->read_plt_stub(section_stored_bytes(section), header.sh_addr,
                                       address - header.sh_addr, &stub) &&
                   find_target(elf, &stub, target);
        }
    }
    return false;
}
