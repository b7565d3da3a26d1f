#include "collector/unwind/expression_step.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    DEPTH = 16
};

struct machine {
    const struct arch *arch;
    const struct stack_copy *stack;
    const struct registers *registers;
    uint64_t cfa;
    uint64_t words[DEPTH];
    size_t count;
    uint64_t missed; /* the address of a read outside the copy, or 0 */
};

static bool push(struct machine *machine, uint64_t word)
{
    if (machine->count == DEPTH) {
        return false;
    }
    machine->words[machine->count++] = word;
    return true;
}

static bool push_register(struct machine *machine, uint64_t dwarf_number, uint64_t addend)
{
    uint8_t number = arch_register_of_dwarf(machine->arch, dwarf_number);
    return number != REGISTER_NONE && register_is_known(machine->registers, number) &&
           push(machine, machine->registers->values[number] + addend);
}

static bool load(struct machine *machine)
{
    uint64_t *top = &machine->words[machine->count - 1];
    if (!stack_read(machine->stack, *top, top)) {
        machine->missed = *top;
        return false;
    }
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    default:
        return false;
    }
}

static bool operate(struct machine *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        return push_register(machine, atom - (unsigned)DW_OP_breg0, operation->number);
    }
    if (atom == DW_OP_bregx || atom == DW_OP_regx) {
        return push_register(machine, operation->number,
                             atom == DW_OP_regx ? 0 : operation->number2);
    }
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        return push(machine, atom - (unsigned)DW_OP_lit0);
    }
    if (atom == DW_OP_call_frame_cfa || (atom >= DW_OP_const1u && atom <= DW_OP_consts)) {
        return push(machine, atom == DW_OP_call_frame_cfa ? machine->cfa : operation->number);
    }
    if (machine->count == 0) {
        return false;
    }
    uint64_t *top = &machine->words[machine->count - 1];
    if (atom == DW_OP_plus_uconst) {
        return combine(DW_OP_plus, top, operation->number);
    }
    if (atom == DW_OP_deref || atom == DW_OP_stack_value) {
        return atom == DW_OP_stack_value || load(machine);
    }
    return --machine->count > 0 && combine(atom, top - 1, *top);
}

/* The value that the operations give, or with `is_address` the word that they point at. */
static bool run(struct machine *machine, const Dwarf_Op *operations, size_t count, bool is_address,
                uint64_t *value)
{
    machine->count = 0;
    machine->missed = 0;
    for (size_t i = 0; i < count; i++) {
        if (!operate(machine, &operations[i])) {
            return false;
        }
    }
    if (machine->count == 0 || (is_address && !load(machine))) {
        return false;
    }
    *value = machine->words[machine->count - 1];
    return true;
}

static bool recover(struct machine *machine, Dwarf_Frame *frame, uint8_t number, uint64_t *value)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    uint8_t column = machine->arch->registers[number].dwarf;
    machine->missed = 0;
    if (dwarf_frame_register(frame, column, room, &operations, &count) != 0) {
        return false;
    }
    if (count == 0) {
        uint8_t same = number == REGISTER_INSTRUCTION ? machine->arch->link_register : number;
        bool known = same != REGISTER_NONE && register_is_known(machine->registers, same);
        *value = number == REGISTER_STACK ? machine->cfa
                                          : (known ? machine->registers->values[same] : 0);
        return known;
    }
    uint8_t last = operations[count - 1].atom;
    return run(machine, operations, count, last != DW_OP_stack_value && last != DW_OP_regx, value);
}

static bool recover_all(struct machine *machine, Dwarf_Frame *frame, struct registers *caller)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !run(machine, operations, count, false, &machine->cfa)) {
        return false;
    }
    for (uint64_t rest = arch_caller_registers(machine->arch); rest; rest &= rest - 1) {
        uint8_t number = (uint8_t)__builtin_ctzll(rest);
        if (recover(machine, frame, number, &caller->values[number])) {
            caller->known |= REGISTER_BIT(number);
        } else if (number <= REGISTER_STACK || machine->missed >= machine->stack->address) {
            return false;
        }
    }
    return true;
}

struct unwind_step expression_step(const struct arch *arch, Dwarf_CFI *table, uint64_t address,
                                   const struct stack_copy *stack, const struct walk *walk,
                                   struct walk *caller)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(table, address, &frame) != 0) {
        return STEP_ENDS(UNWIND_NO_RULE);
    }
    struct machine machine = {.arch = arch, .stack = stack, .registers = &walk->registers};
    *caller = (struct walk){.at_call = true};
    bool found = recover_all(&machine, frame, &caller->registers);
    free(frame);
    if (found) {
        return STEP_FOUND;
    }
    return STEP_ENDS(machine.missed > stack->address ? UNWIND_OUT_OF_COPY : UNWIND_NO_RULE);
}
