#include "collector/unwind/tables.h"

#include "collector/elf/section.h"
#include "collector/unwind/dwarf_rule.h"
#include "collector/unwind/go_rule.h"

#include <gelf.h>
#include <stdlib.h>

struct tables {
    const struct arch *arch;
    struct module *module;
    Elf *elf; /* NULL also for a file of another processor, such as a 32-bit one */
    Dwarf_CFI *eh_frame;
    struct libunwind_table *libunwind;
    struct go_table go; /* empty unless the module is written in Go */
    uint64_t entry;
};

struct tables *tables_new(const struct arch *arch, struct module *module)
{
    struct tables *tables = memory_new(1, sizeof *tables);
    tables->arch = arch;
    tables->module = module;
    Elf *elf = module_elf(module);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header) && header.e_machine == arch->elf_machine &&
        header.e_ident[EI_CLASS] == ELFCLASS64) {
        tables->elf = elf;
        tables->entry = header.e_entry;
        tables->eh_frame = dwarf_getcfi_elf(elf);
        if (!go_table_open(&tables->go, elf)) {
            tables->go = (struct go_table){0};
        }
    }
    return tables;
}

void tables_free(struct tables *tables)
{
    if (!tables) {
        return;
    }
    if (tables->eh_frame) {
        dwarf_cfi_end(tables->eh_frame);
    }
    libunwind_table_free(tables->libunwind);
    free(tables);
}

const struct libunwind_table *tables_libunwind(struct tables *tables)
{
    if (!tables->libunwind) {
        tables->libunwind =
            libunwind_table_new(tables->elf, section_find(tables->elf, ".eh_frame"));
    }
    return tables->libunwind;
}

Dwarf_CFI *tables_eh_frame(const struct tables *tables)
{
    return tables->eh_frame;
}

bool tables_have_eh_frame(struct tables *tables, uint64_t address)
{
    struct rule rule;
    return dwarf_rule_find(tables->arch, tables->eh_frame, address, &rule);
}

static Dwarf_CFI *debug_frame(struct tables *tables)
{
    return tables->elf ? dwarf_getcfi(module_dwarf(tables->module)) : NULL;
}

uint64_t tables_go_caller(struct tables *tables, uint64_t return_address, uint64_t closure)
{
    struct code_window code = {.module = tables->module};
    uint64_t target = tables->arch->direct_callee(&code, return_address);
    struct go_function function;
    if (target != 0 && go_table_find(&tables->go, target, &function) && function.start == target) {
        return target;
    }
    return go_closure_parent(&tables->go, closure);
}

/* Before version 15, LLVM describes an Arm prologue only at its end, and an epilogue not at all.
 * That shows as an instruction which changes the register of the CFA, while the rule stays. */
static bool lags_behind(const struct arch *arch, Dwarf_CFI *table, struct code_window *code,
                        uint64_t address, struct value_location cfa)
{
    bool can_tell = arch->last_change && (cfa.base == REGISTER_STACK || cfa.base == REGISTER_FRAME);
    uint64_t change = can_tell ? arch->last_change(code, address, cfa.base) : 0;
    struct rule before;
    return change != 0 && dwarf_rule_find(arch, table, change, &before) &&
           before.cfa.base == cfa.base && before.cfa.offset == cfa.offset;
}

/* No frame ends below the stack pointer, or below its return address. But glibc 2.36's table for
 * lazy binding on Arm says both, because it leaves out what the PLT has pushed. */
static bool ends_frame_too_low(const struct arch *arch, const struct rule *rule)
{
    const struct value_location *slot = rule_location(rule, REGISTER_INSTRUCTION);
    return arch->link_register != REGISTER_NONE && rule->cfa.base == REGISTER_STACK &&
           (rule->cfa.offset < 0 || (slot && slot->base == BASE_CFA && slot->offset >= 0));
}

/* A table's rule, unless the instructions show that it does not hold. */
static bool find_in_table(const struct arch *arch, Dwarf_CFI *table, struct code_window *code,
                          uint64_t address, bool at_call, struct rule *rule)
{
    if (!dwarf_rule_find(arch, table, address - at_call, rule)) {
        return false;
    }
    /* An empty table says this too, and assembly has those. */
    bool by_default = rule_returns_by_register(rule) && arch->link_register != REGISTER_NONE;
    struct rule landmark = by_default ? arch->landmark_rule(code, address) : (struct rule){0};
    if (landmark.kind != RULE_NONE) {
        *rule = landmark;
    } else if (rule->kind == RULE_COMPACT &&
               (ends_frame_too_low(arch, rule) ||
                (!at_call && lags_behind(arch, table, code, address, rule->cfa)))) {
        *rule = arch->infer_rule(code, address, at_call, true);
    }
    return true;
}

struct rule tables_find_rule(struct tables *tables, uint64_t address, bool at_call)
{
    struct rule rule = {0};
    if (!tables->elf && !module_is_anonymous(tables->module)) {
        return rule;
    }
    uint64_t inside = address - at_call;
    struct code_window code = {.module = tables->module};
    if (find_in_table(tables->arch, tables->eh_frame, &code, address, at_call, &rule)) {
        return rule;
    }
    rule = tables->arch->landmark_rule(&code, address);
    if (rule.kind != RULE_NONE ||
        go_rule_find(tables->arch, &tables->go, &code, address, at_call, &rule)) {
        return rule;
    }
    /* The dynamic loader's _start has no rule, nor has musl's. */
    if (tables->entry != 0 && tables->arch->in_process_entry(&code, tables->entry, inside) &&
        !tables_have_eh_frame(tables, tables->entry)) {
        return (struct rule){.kind = RULE_OUTERMOST};
    }
    /* libunwind reads no .debug_frame. */
    if (find_in_table(tables->arch, debug_frame(tables), &code, address, at_call, &rule) &&
        rule.kind != RULE_LIBUNWIND) {
        return rule;
    }
    return tables->arch->infer_rule(&code, address, at_call, !module_is_anonymous(tables->module));
}
