#include "collector/symbolize/plt.h"

#include "collector/elf/section.h"
#include "model/base/memory.h"

#include <string.h>

static const char *const STUB_SECTIONS[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

/* x86-64's stubs, by the bytes before their 32-bit operand and after it. */
static const struct stub_form {
    size_t size;
    const char *before;
    const char *after;
    bool numbered; /* the operand is the number of a relocation, not the distance to its slot */
} STUB_FORMS[] = {
    {8, "\xff\x25", "\x66\x90", false},              /* jmp; nop */
    {16, "\xff\x25", "", false},                     /* jmp; push; jmp */
    {16, "\xf3\x0f\x1e\xfa\xff\x25", "", false},     /* endbr64; jmp */
    {16, "\xf3\x0f\x1e\xfa\xf2\xff\x25", "", false}, /* endbr64; bnd jmp */
    {16, "\xf3\x0f\x1e\xfa\x68", "", true},          /* endbr64; push */
    {16, "\xf3\x0f\x1e\xfa\x41\xbb", "", true},      /* endbr64; mov to r11d */
};

static bool read_target(Elf *elf, Elf_Scn *relocations, const GElf_Rela *relocation,
                        struct plt_target *target)
{
    if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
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

static bool read_stub(Elf *elf, struct bytes code, uint64_t base, uint64_t offset,
                      struct plt_target *target)
{
    for (const struct stub_form *form = STUB_FORMS; form < STUB_FORMS + COUNT_OF(STUB_FORMS);
         form++) {
        uint64_t start = offset - offset % form->size;
        uint64_t operand_at = start + strlen(form->before);
        int32_t operand = 0;
        uint64_t operand_end = operand_at + sizeof operand;
        if (start + form->size > code.size ||
            memcmp(code.start + start, form->before, strlen(form->before)) != 0 ||
            memcmp(code.start + operand_end, form->after, strlen(form->after)) != 0) {
            continue;
        }
        memcpy(&operand, code.start + operand_at, sizeof operand);
        uint64_t slot = base + operand_end + (uint64_t)(int64_t)operand;
        return form->numbered ? find_by_number(elf, operand, target)
                              : find_by_slot(elf, ".rela.plt", slot, target) ||
                                    find_by_slot(elf, ".rela.dyn", slot, target);
    }
    return false;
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
    GElf_Ehdr file;
    size_t names = 0;
    if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64 ||
        elf_getshdrstrndx(elf, &names) != 0) {
        return false;
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            address - header.sh_addr < header.sh_size) {
            return is_stub_section(elf_strptr(elf, names, header.sh_name)) &&
                   read_stub(elf, section_stored_bytes(section), header.sh_addr,
                             address - header.sh_addr, target);
        }
    }
    return false;
}

bool plt_is_jump_to(struct bytes code, uint64_t distance)
{
    size_t at = code.size >= 4 && memcmp(code.start, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    int32_t far = 0;
    if (code.size >= at + 5 && code.start[at] == 0xe9) {
        memcpy(&far, code.start + at + 1, sizeof far);
        return at + 5 + (uint64_t)far == distance;
    }
    return code.size >= at + 2 && code.start[at] == 0xeb &&
           at + 2 + (uint64_t)(int8_t)code.start[at + 1] == distance;
}
