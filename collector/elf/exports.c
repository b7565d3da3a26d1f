#include "collector/elf/exports.h"

#include "collector/elf/section.h"

#include <string.h>

static void visit_table(Elf *elf, const char *table,
                        bool (*visit)(void *context, struct exported symbol), void *context)
{
    Elf_Scn *section = section_find(elf, table);
    Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    if (!entries || !gelf_getshdr(section, &header)) {
        return;
    }
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(entries, i, &symbol); i++) {
        const char *name =
            symbol.st_shndx == SHN_UNDEF ? NULL : elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && !visit(context, (struct exported){name, symbol.st_value, symbol.st_size})) {
            return;
        }
    }
}

void exports_visit(struct module *module, bool (*visit)(void *context, struct exported symbol),
                   void *context)
{
    visit_table(module_elf(module), ".dynsym", visit, context);
}

static bool keep_if_wanted(void *context, struct exported symbol)
{
    struct exported *wanted = context;
    bool same = strcmp(symbol.name, wanted->name) == 0;
    if (same) {
        *wanted = symbol;
    }
    return !same;
}

struct exported exports_find(struct module *module, const char *name)
{
    struct exported wanted = {.name = name};
    exports_visit(module, keep_if_wanted, &wanted);
    return wanted;
}

struct exported exports_find_any(struct module *module, const char *name)
{
    struct exported wanted = exports_find(module, name);
    if (wanted.address == 0) {
        visit_table(module_elf(module), ".symtab", keep_if_wanted, &wanted);
    }
    return wanted;
}
