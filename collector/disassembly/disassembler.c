#include "collector/disassembly/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Only the static build links it. Linked as a shared library, its 77,000 relocations would cost
 * every recording megabytes. */
#pragma weak cs_open
#pragma weak cs_option
#pragma weak cs_disasm
#pragma weak cs_free
#pragma weak cs_close
#define CAPSTONE(library, name)                                                                    \
    ((name) || !(library) ? (name) : (__typeof__(name) *)dlsym(library, #name))

struct disassembler {
    const struct arch *arch;
    csh handle;
    __typeof__(cs_disasm) *disassemble;
    __typeof__(cs_free) *release;
    __typeof__(cs_close) *close;
};

struct disassembler *disassembler_new(const struct arch *arch, struct error *err)
{
    char *name = string_format("libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    free(name);
    __typeof__(cs_open) *open = CAPSTONE(library, cs_open);
    __typeof__(cs_option) *set_option = CAPSTONE(library, cs_option);
    csh handle = 0;
    if (!open || !set_option ||
        open((cs_arch)arch->capstone_arch, (cs_mode)arch->capstone_mode, &handle) != CS_ERR_OK) {
        error_set(err, "cannot disassemble %s code without capstone", arch->name);
        error_remedy(err, "Install libcapstone%d.", CS_API_MAJOR);
        return NULL;
    }
    set_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    struct disassembler *disassembler = memory_new(1, sizeof *disassembler);
    *disassembler = (struct disassembler){arch, handle, CAPSTONE(library, cs_disasm),
                                          CAPSTONE(library, cs_free), CAPSTONE(library, cs_close)};
    return disassembler;
}

void disassembler_free(struct disassembler *disassembler)
{
    if (disassembler) {
        disassembler->close(&disassembler->handle);
        free(disassembler);
    }
}

static uint64_t direct_target(const cs_insn *instruction)
{
    const char *operand = instruction->op_str + (instruction->op_str[0] == '#');
    char *end = NULL;
    uint64_t target = strtoull(operand, &end, 16);
    bool leaves =
        fnmatch("?(* )@(call?(q)|jmp?(q)|bl|b)", instruction->mnemonic, FNM_EXTMATCH) == 0;
    return leaves && strncmp(operand, "0x", 2) == 0 && !*end ? target : 0;
}

/* Our own decoder knows the length of any instruction, so the next one is still found. */
static struct decoded_instruction as_bytes(const struct arch *arch, const uint8_t *bytes,
                                           uint64_t address)
{
    uint8_t size = arch->instruction_length(bytes);
    size = size ? size : 1;
    struct text text = {0};
    for (size_t i = 0; i < size; i++) {
        text_add_format(&text, "%s0x%02x", i ? ", " : ".byte   ", bytes[i]);
    }
    return (struct decoded_instruction){address, size, .text = text.bytes};
}

struct decoded_instruction disassembler_read(struct disassembler *disassembler,
                                             struct code_window *code, uint64_t address,
                                             uint64_t *target)
{
    const uint8_t *bytes = code_at(code, address);
    cs_insn *found = NULL;
    *target = 0;
    if (disassembler->disassemble(disassembler->handle, bytes, CODE_MARGIN, address, 1, &found) ==
        0) {
        return as_bytes(disassembler->arch, bytes, address);
    }
    char *text = found->op_str[0] ? string_format("%-7s %s", found->mnemonic, found->op_str)
                                  : string_copy(found->mnemonic);
    struct decoded_instruction instruction = {address, found->size, .text = text};
    *target = direct_target(found);
    disassembler->release(found, 1);
    return instruction;
}
