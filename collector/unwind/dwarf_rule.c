#include "collector/unwind/dwarf_rule.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    EXPRESSION_DEPTH = 8,
    LONGEST_EXPRESSION = 32,
    PAGE_MASK = 0xfff,
};

/* A place plus an addend. With a base of REGISTER_NONE, a constant: the addend. */
struct term {
    uint8_t base;
    bool loaded;
    uint64_t offset;
    uint64_t addend;
};

struct evaluation {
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
    if (atom >= DW_OP_breg0 && atom < DW_OP_breg0 + REGISTER_COUNT) {
        return push(evaluation, (uint64_t)(atom - DW_OP_breg0), operation->number);
    }
    switch (atom) {
    case DW_OP_call_frame_cfa:
        return push(evaluation, BASE_FRAME, 0);
    case DW_OP_regx:
    case DW_OP_bregx:
        return operation->number < REGISTER_COUNT &&
               push(evaluation, operation->number, atom == DW_OP_bregx ? operation->number2 : 0);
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

static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t address, struct term *term)
{
    struct evaluation evaluation = {.address = address};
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

/* libunwind trusts its tables: a damaged expression can make it loop, divide by zero or assert.
 * It is given only straight runs of arithmetic on registers that it has. */
static bool is_safe(const Dwarf_Op *operations, size_t count)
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
        {DW_OP_breg0, DW_OP_breg0 + REGISTER_COUNT - 1},
        {DW_OP_stack_value, DW_OP_stack_value},
    };
    for (size_t i = 0; i < count; i++) {
        bool listed = operations[i].atom == DW_OP_bregx || operations[i].atom == DW_OP_regx;
        listed = listed && operations[i].number < REGISTER_COUNT;
        for (size_t j = 0; j < COUNT_OF(ranges) && !listed; j++) {
            listed = operations[i].atom >= ranges[j][0] && operations[i].atom <= ranges[j][1];
        }
        if (!listed) {
            return false;
        }
    }
    return count <= LONGEST_EXPRESSION;
}

/* Each of the following returns the kind of rule that its part allows. */
static enum rule_kind read_frame_address(Dwarf_Frame *frame, uint64_t address, struct rule *rule)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0 ||
        !is_safe(operations, count)) {
        return RULE_NONE;
    }
    struct term term;
    if (!evaluate(operations, count, address, &term) || term.base == BASE_FRAME) {
        return RULE_LIBUNWIND;
    }
    rule->frame = (struct value_location){.base = term.base, .loaded = term.loaded};
    rule->frame.offset = (int32_t)(term.loaded ? term.offset : term.addend);
    rule->frame_addend = term.loaded ? (int32_t)term.addend : 0;
    return RULE_COMPACT;
}

static enum rule_kind read_register(Dwarf_Frame *frame, uint64_t address, uint8_t number,
                                    struct rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0 ||
        !is_safe(operations, count)) {
        return RULE_NONE;
    }
    if (count == 0 && number == REGISTER_INSTRUCTION) {
        return operations ? RULE_OUTERMOST : RULE_NONE;
    }
    if (count == 0) {
        /* Undefined counts as kept too, since libdw's defaults leave out a preserved register. */
        rule->kept |= REGISTERS_PRESERVED & 1U << number;
        return RULE_COMPACT;
    }
    uint8_t last = operations[count - 1].atom;
    bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;
    struct term term;
    if (!evaluate(operations, count, address, &term) || (!is_value && !load(&term)) ||
        (term.loaded && term.addend != 0)) {
        return RULE_LIBUNWIND;
    }
    int32_t offset = (int32_t)(term.loaded ? term.offset : term.addend);
    if (number != REGISTER_STACK || term.base != BASE_FRAME || term.loaded || offset != 0) {
        rule->places[rule->place_count++] =
            (struct value_location){offset, term.base, term.loaded, number};
    }
    return RULE_COMPACT;
}

static bool keeps_frame_pointer(const struct rule *rule)
{
    return rule->frame.base == REGISTER_FRAME && !rule->frame.loaded &&
           rule->frame.offset == 2 * ARCH_WORD;
}

static enum rule_kind read_rule(Dwarf_Frame *frame, uint64_t address, struct rule *rule)
{
    bool is_signal = false;
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != REGISTER_INSTRUCTION) {
        return RULE_NONE;
    }
    enum rule_kind kind = read_frame_address(frame, address, rule);
    uint32_t wanted = REGISTERS_PRESERVED | 1U << REGISTER_STACK | 1U << REGISTER_INSTRUCTION;
    /* Takes the places of the others, which are read only for libunwind's safety. */
    struct rule unused = {0};
    for (uint8_t number = REGISTER_COUNT; number-- > 0 && kind != RULE_NONE;) {
        unused.place_count = 0;
        enum rule_kind part =
            read_register(frame, address, number, wanted >> number & 1 ? rule : &unused);
        if (part == RULE_NONE || part == RULE_OUTERMOST) {
            return part;
        }
        if (part == RULE_LIBUNWIND && wanted >> number & 1) {
            kind = RULE_LIBUNWIND;
        }
    }
    return is_signal && kind != RULE_NONE ? RULE_SIGNAL : kind;
}

bool dwarf_rule_find(Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
    Dwarf_Frame *frame = NULL;
    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0) {
        return false;
    }
    *rule = (struct rule){0};
    rule->kind = read_rule(frame, address, rule);
    rule->frame_pointer = rule->kind == RULE_COMPACT && keeps_frame_pointer(rule);
    free(frame);
    return true;
}
