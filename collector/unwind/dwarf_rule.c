#include "collector/unwind/dwarf_rule.h"

#include "model/base/memory.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    EXPRESSION_DEPTH = 8,
    LONGEST_EXPRESSION = 32,
    PAGE_MASK = 0xfff,
};

/* A location plus an addend. With a base of REGISTER_NONE, a constant: the addend. */
struct term {
    uint8_t base;
    bool loaded;
    uint64_t offset;
    uint64_t addend;
};

struct evaluation {
    const struct arch *arch;
    uint64_t address;
    struct term terms[EXPRESSION_DEPTH];
    size_t count;
};

static bool push(struct evaluation *evaluation, uint64_t base, uint64_t addend)
{
    if (evaluation->count == EXPRESSION_DEPTH) {
        return false;
    }
    evaluation->terms[evaluation->count++] = (struct term){.base = (uint8_t)base, .addend = addend};
    return true;
}

static bool push_register(struct evaluation *evaluation, uint64_t dwarf_number, uint64_t addend)
{
    uint8_t base = arch_register_of_dwarf(evaluation->arch, dwarf_number);
    return base != REGISTER_NONE && push(evaluation, base, addend);
}

/* The linker's rule for a PLT computes with the low bits of the instruction's address, which are
 * the same wherever the file is mapped. */
static bool combine(struct evaluation *evaluation, uint8_t operation)
{
    if (evaluation->count < 2 || evaluation->terms[evaluation->count - 1].base != REGISTER_NONE) {
        return false;
    }
    uint64_t right = evaluation->terms[--evaluation->count].addend;
    struct term *left = &evaluation->terms[evaluation->count - 1];
    if (operation == DW_OP_plus || operation == DW_OP_minus) {
        left->addend += operation == DW_OP_plus ? right : -right;
        return true;
    }
    if (operation == DW_OP_and && left->base == REGISTER_INSTRUCTION && !left->loaded &&
        right <= PAGE_MASK) {
        *left = (struct term){.base = REGISTER_NONE, .addend = evaluation->address + left->addend};
    }
    if (operation == DW_OP_and) {
        left->addend &= right;
    } else if (operation == DW_OP_ge) {
        left->addend = (int64_t)left->addend >= (int64_t)right;
    } else {
        left->addend <<= right & 63;
    }
    return left->base == REGISTER_NONE;
}

static bool load(struct term *term)
{
    if (term->loaded || term->base == REGISTER_NONE) {
        return false;
    }
    *term = (struct term){.base = term->base, .loaded = true, .offset = term->addend};
    return true;
}

static bool operate(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        return push(evaluation, REGISTER_NONE, (uint64_t)(atom - DW_OP_lit0));
    }
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        return push(evaluation, REGISTER_NONE, operation->number);
    }
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        return push_register(evaluation, (uint64_t)(atom - DW_OP_breg0), operation->number);
    }
    switch (atom) {
    case DW_OP_call_frame_cfa:
        return push(evaluation, BASE_CFA, 0);
    case DW_OP_regx:
    case DW_OP_bregx:
        return push_register(evaluation, operation->number,
                             atom == DW_OP_bregx ? operation->number2 : 0);
    case DW_OP_plus_uconst:
        return push(evaluation, REGISTER_NONE, operation->number) &&
               combine(evaluation, DW_OP_plus);
    case DW_OP_plus:
    case DW_OP_minus:
    case DW_OP_and:
    case DW_OP_ge:
    case DW_OP_shl:
        return combine(evaluation, atom);
    case DW_OP_deref:
        return evaluation->count > 0 && load(&evaluation->terms[evaluation->count - 1]);
    default:
        return atom == DW_OP_stack_value;
    }
}

static bool fits_offset(uint64_t value)
{
    return (int64_t)value >= INT32_MIN && (int64_t)value <= INT32_MAX;
}

static bool evaluate(const struct arch *arch, const Dwarf_Op *operations, size_t count,
                     uint64_t address, struct term *term)
{
    struct evaluation evaluation = {.arch = arch, .address = address};
    for (size_t i = 0; i < count; i++) {
        if (!operate(&evaluation, &operations[i])) {
            return false;
        }
    }
    if (evaluation.count == 0) {
        return false;
    }
    *term = evaluation.terms[evaluation.count - 1];
    return term->base != REGISTER_NONE && fits_offset(term->offset) && fits_offset(term->addend);
}

static bool reads_known_register(const struct arch *arch, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        return arch_register_of_dwarf(arch, (uint64_t)(atom - DW_OP_breg0)) != REGISTER_NONE;
    }
    return (atom == DW_OP_bregx || atom == DW_OP_regx) &&
           arch_register_of_dwarf(arch, operation->number) != REGISTER_NONE;
}

/* libunwind trusts its tables: a damaged expression can make it loop, divide by zero or assert.
 * It is given only straight runs of arithmetic on registers that it has. */
static bool is_safe(const struct arch *arch, const Dwarf_Op *operations, size_t count)
{
    static const uint8_t ranges[][2] = {
        {DW_OP_call_frame_cfa, DW_OP_call_frame_cfa},
        {DW_OP_mul, DW_OP_xor},
        {DW_OP_deref, DW_OP_deref},
        {DW_OP_const1u, DW_OP_over},
        {DW_OP_swap, DW_OP_rot},
        {DW_OP_abs, DW_OP_and},
        {DW_OP_minus, DW_OP_minus},
        {DW_OP_eq, DW_OP_ne},
        {DW_OP_lit0, DW_OP_lit31},
        {DW_OP_stack_value, DW_OP_stack_value},
    };
    for (size_t i = 0; i < count; i++) {
        bool listed = reads_known_register(arch, &operations[i]);
        for (size_t j = 0; j < COUNT_OF(ranges) && !listed; j++) {
            listed = operations[i].atom >= ranges[j][0] && operations[i].atom <= ranges[j][1];
        }
        if (!listed) {
            return false;
        }
    }
    return count <= LONGEST_EXPRESSION;
}

/* Each read_ function fills in its part of the rule, and returns the kind of rule that the part
 * allows. */
static enum rule_kind read_cfa(const struct arch *arch, Dwarf_Frame *frame, uint64_t address,
                               struct rule *rule)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0 ||
        !is_safe(arch, operations, count)) {
        return RULE_NONE;
    }
    struct term term;
    if (!evaluate(arch, operations, count, address, &term) || term.base == BASE_CFA) {
        return RULE_LIBUNWIND;
    }
    rule->cfa = (struct value_location){.base = term.base, .loaded = term.loaded};
    rule->cfa.offset = (int32_t)(term.loaded ? term.offset : term.addend);
    rule->cfa_addend = term.loaded ? (int32_t)term.addend : 0;
    return RULE_COMPACT;
}

/* The table says that the return address has not moved since the call: it is in the link register,
 * if there is one. */
static enum rule_kind read_unsaved_return(const struct arch *arch, struct rule *rule)
{
    struct value_location link = {.base = arch->link_register};
    bool found = link.base != REGISTER_NONE && rule_add_location(rule, REGISTER_INSTRUCTION, link);
    return found ? RULE_COMPACT : RULE_NONE;
}

static enum rule_kind read_register(const struct arch *arch, Dwarf_Frame *frame, uint64_t address,
                                    uint8_t number, struct rule *rule)
{
    uint8_t column = arch->registers[number].dwarf;
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, column, room, &operations, &count) != 0 ||
        !is_safe(arch, operations, count)) {
        return RULE_NONE;
    }
    if (count == 0 && number == REGISTER_INSTRUCTION) {
        return operations ? RULE_OUTERMOST : read_unsaved_return(arch, rule);
    }
    if (count == 0) {
        /* Undefined counts as kept too, since libdw's defaults leave out a preserved register. */
        rule->kept |= (uint32_t)(arch->preserved & REGISTER_BIT(number));
        return RULE_COMPACT;
    }
    uint8_t last = operations[count - 1].atom;
    bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;
    struct term term;
    if (!evaluate(arch, operations, count, address, &term) || (!is_value && !load(&term)) ||
        (term.loaded && term.addend != 0)) {
        return RULE_LIBUNWIND;
    }
    int32_t offset = (int32_t)(term.loaded ? term.offset : term.addend);
    if (number == REGISTER_STACK && term.base == BASE_CFA && !term.loaded && offset == 0) {
        return RULE_COMPACT; /* every step does that */
    }
    /* Assembly leaves this standing after the epilogue has loaded the link register again. */
    if (number == REGISTER_INSTRUCTION && arch->link_register != REGISTER_NONE && term.loaded &&
        term.base == BASE_CFA && rule->cfa.base == REGISTER_STACK && !rule->cfa.loaded &&
        (int64_t)rule->cfa.offset + offset < 0) {
        return read_unsaved_return(arch, rule);
    }
    struct value_location location = {.offset = offset, .base = term.base, .loaded = term.loaded};
    return rule_add_location(rule, number, location) ? RULE_COMPACT : RULE_LIBUNWIND;
}

static enum rule_kind read_rule(const struct arch *arch, Dwarf_Frame *frame, uint64_t address,
                                struct rule *rule)
{
    bool is_signal = false;
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal) !=
        arch->registers[REGISTER_INSTRUCTION].dwarf) {
        return RULE_NONE;
    }
    enum rule_kind kind = read_cfa(arch, frame, address, rule);
    uint64_t wanted = arch_caller_registers(arch);
    /* The other registers are read only to check that their expressions are safe for libunwind. */
    struct rule unused = {0};
    for (uint8_t number = 0; number < arch->register_count && kind != RULE_NONE; number++) {
        enum rule_kind part =
            read_register(arch, frame, address, number, wanted >> number & 1 ? rule : &unused);
        if (part == RULE_NONE || part == RULE_OUTERMOST) {
            return part;
        }
        if (part == RULE_LIBUNWIND && wanted >> number & 1) {
            kind = RULE_LIBUNWIND;
        }
    }
    return is_signal && kind != RULE_NONE ? RULE_SIGNAL : kind;
}

bool dwarf_rule_find(const struct arch *arch, Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
    Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0) {
        return false;
    }
    *rule = (struct rule){0};
    rule->kind = read_rule(arch, frame, address, rule);
    rule->frame_pointer = rule->kind == RULE_COMPACT && arch->keeps_frame_pointer(rule);
    free(frame);
    return true;
}
