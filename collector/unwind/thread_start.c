#include "collector/unwind/thread_start.h"

#include "collector/arch/x86_64/prologue_analysis.h"
#include "collector/elf/section.h"

#include <gelf.h>

enum {
    START_FUNCTION_REACH = 1024
};

/* Just before either call, glibc notes where pthread_exit is to jump. */
static bool is_glibc_start(struct code *code, uint64_t address)
{
    for (uint64_t back = 1; back <= START_FUNCTION_REACH && back <= address; back++) {
        if (arch_sets_exit_jump(code_at(code, address - back))) {
            return prologue_leads_to(code, address - back, address);
        }
    }
    return false;
}

static bool is_exported_exit(Elf *elf, uint64_t address)
{
    GElf_Shdr header;
    Elf_Scn *symbols = section_find(elf, ".dynsym");
    Elf_Data *data = symbols && gelf_getshdr(symbols, &header) ? elf_getdata(symbols, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        bool there = symbol.st_value == address && symbol.st_shndx != SHN_UNDEF;
        const char *name = there ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        if (name && (strcmp(name, "exit") == 0 || strcmp(name, "pthread_exit") == 0)) {
            return true;
        }
    }
    return false;
}

/* musl moves the result, and calls its own exit or pthread_exit with it. */
static bool is_musl_start(struct code *code, uint64_t address)
{
    address += arch_decode(code_at(code, address)).length;
    struct instruction call = arch_decode(code_at(code, address));
    return call.effect == EFFECT_CALL &&
           is_exported_exit(module_elf(code->module),
                            address + call.length + (uint64_t)call.amount);
}

bool starts_thread(struct module *module, uint64_t return_address)
{
    struct code code = {.module = module};
    return module_elf(module) && code_direct_callee(&code, return_address) == 0 &&
           (is_glibc_start(&code, return_address) || is_musl_start(&code, return_address));
}
