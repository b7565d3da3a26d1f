#include "collector/unwind/thread_start.h"

#include "collector/elf/section.h"

#include <gelf.h>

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

/* glibc records where pthread_exit is to jump just before either call. musl passes the result
 * straight to its own exit or pthread_exit. */
bool starts_thread(const struct arch *arch, struct module *module, uint64_t return_address)
{
    struct code_window code = {.module = module};
    if (!module_elf(module) || arch->direct_callee(&code, return_address) != 0) {
        return false;
    }
    if (arch->follows_exit_jump_setup && arch->follows_exit_jump_setup(&code, return_address)) {
        return true;
    }
    uint64_t receiver = arch->result_receiver(&code, return_address);
    return receiver != 0 && is_exported_exit(module_elf(module), receiver);
}
