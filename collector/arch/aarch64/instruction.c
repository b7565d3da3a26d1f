/* The encodings are those of the Arm Architecture Reference Manual's index for A64. */
#include "collector/arch/aarch64/instruction.h"

#include "model/base/memory.h"

enum {
    LONGEST_PROLOGUE = 24 /* instructions; an epilogue is no longer */
};

static uint32_t field(uint32_t word, unsigned lowest_bit, unsigned width)
{
    return word >> lowest_bit & ((1U << width) - 1);
}

int64_t a64_signed_field(uint32_t word, unsigned lowest_bit, unsigned width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, lowest_bit, width) ^ sign) - sign;
}

/* Number 31 is the stack pointer in some operands, and zero in the others. */
static uint8_t operand(uint32_t word, unsigned lowest_bit, bool can_be_stack)
{
    int number = (int)field(word, lowest_bit, 5);
    if (number == 31) {
        return can_be_stack ? REGISTER_STACK : REGISTER_NONE;
    }
    return (uint8_t)A64_X(number);
}

static struct a64_instruction having(enum a64_effect effect, uint8_t target, uint8_t base,
                                     int64_t amount)
{
    return (struct a64_instruction){.effect = effect,
                                    .targets = {target, REGISTER_NONE},
                                    .base = base,
                                    .index = REGISTER_NONE,
                                    .amount = amount};
}

static struct a64_instruction clobbering(uint8_t target)
{
    return having(A64_CLOBBER, target, REGISTER_NONE, 0);
}

static struct a64_instruction decode_control(uint32_t word)
{
    static const struct {
        uint32_t mask;
        uint32_t bits;
        enum a64_effect effect;
        uint8_t lowest_bit; /* of the distance; with no width, of the register */
        uint8_t width;
    } forms[] = {
        {0xfc000000, 0x94000000, A64_CALL, 0, 26},         /* bl */
        {0xfc000000, 0x14000000, A64_JUMP, 0, 26},         /* b */
        {0xff000000, 0x54000000, A64_BRANCH, 5, 19},       /* b.cond */
        {0x7e000000, 0x34000000, A64_BRANCH, 5, 19},       /* cbz, cbnz */
        {0x7e000000, 0x36000000, A64_BRANCH, 5, 14},       /* tbz, tbnz */
        {0xfefff000, 0xd63f0000, A64_CALL, 5, 0},          /* blr, blraa */
        {0xfefff000, 0xd61f0000, A64_COMPUTED_JUMP, 5, 0}, /* br, braa */
        {0xfffffc1f, 0xd65f0000, A64_RETURN, 5, 0},        /* ret */
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if ((word & forms[i].mask) != forms[i].bits) {
            continue;
        }
        if (forms[i].width == 0) {
            return having(forms[i].effect, REGISTER_NONE, operand(word, 5, false), 0);
        }
        int64_t count = a64_signed_field(word, forms[i].lowest_bit, forms[i].width);
        return having(forms[i].effect, REGISTER_NONE, REGISTER_NONE, count * A64_INSTRUCTION_SIZE);
    }
    if ((word & 0xfffffbff) == 0xd65f0bff) { /* retaa, retab */
        return having(A64_RETURN, REGISTER_NONE, A64_LINK, 0);
    }
    if ((word & 0xffe0001f) == 0xd4000001) { /* svc */
        return clobbering(A64_X0);
    }
    if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
        return clobbering(operand(word, 0, false));
    }
    bool is_system = (word & 0xffc00000) == 0xd5000000; /* hints too, such as paciasp and bti */
    return having(is_system ? A64_NOTHING : A64_STOP, REGISTER_NONE, REGISTER_NONE, 0);
}

static struct a64_instruction decode_arithmetic(uint32_t word)
{
    int64_t sign = field(word, 30, 1) ? -1 : 1;
    if ((word & 0xbf800000) == 0x91000000) { /* add and sub of a constant; mov to or from sp */
        int64_t amount = (int64_t)field(word, 10, 12) << (12 * field(word, 22, 1));
        return having(A64_ADD, operand(word, 0, true), operand(word, 5, true), sign * amount);
    }
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        return having(A64_ADD, operand(word, 0, false), operand(word, 16, false), 0);
    }
    if ((word & 0x7fc00000) == 0x52800000) { /* movz */
        int64_t value = (int64_t)field(word, 5, 16) << (16 * field(word, 21, 1));
        return having(A64_CONSTANT, operand(word, 0, false), REGISTER_NONE, value);
    }
    if ((word & 0xffe00000) == 0xf2a00000) { /* movk, of bits 16 to 31 after such a movz */
        uint8_t target = operand(word, 0, false);
        return having(A64_ADD, target, target, (int64_t)field(word, 5, 16) << 16);
    }
    if ((word & 0xbfe0fc00) == 0x8b206000) { /* add and sub of a whole register, to or from sp */
        struct a64_instruction sum =
            having(A64_ADD_REGISTER, operand(word, 0, true), operand(word, 5, true), sign);
        sum.index = operand(word, 16, false);
        return sum;
    }
    if ((word & 0x1fe00000) == 0x1a400000) { /* ccmp, whose last field is flags */
        return clobbering(REGISTER_NONE);
    }
    bool can_set_stack = (word & 0x3f000000) == 0x11000000 || /* add and sub */
                         (word & 0x3fe00000) == 0x0b200000 ||
                         ((word & 0x1f800000) == 0x12000000 && field(word, 29, 2) != 3); /* and */
    return clobbering(operand(word, 0, can_set_stack));
}

/* Only whole general registers are followed. Other accesses count for what they do to the base. */
static struct a64_instruction accessing(uint32_t word, bool loads, bool whole, int64_t amount,
                                        unsigned indexing)
{
    enum {
        AFTER = 1,
        BEFORE = 3
    };
    bool general = !field(word, 26, 1);
    struct a64_instruction access = having(loads ? A64_LOAD : A64_STORE, operand(word, 0, false),
                                           operand(word, 5, true), indexing == AFTER ? 0 : amount);
    if (!general || !whole) {
        access.effect = general && loads ? A64_CLOBBER : A64_NOTHING;
    }
    access.step = indexing == AFTER || indexing == BEFORE ? (int32_t)amount : 0;
    return access;
}

static struct a64_instruction decode_access(uint32_t word)
{
    uint32_t size = field(word, 30, 2);
    if ((word & 0x3a000000) == 0x28000000) { /* ldp and stp */
        unsigned scale = 2 + (field(word, 26, 1) ? size : size / 2);
        struct a64_instruction pair =
            accessing(word, field(word, 22, 1), size == 2,
                      a64_signed_field(word, 15, 7) * (1 << scale), field(word, 23, 2));
        pair.targets[1] = operand(word, 10, false);
        return pair;
    }
    uint32_t operation = field(word, 22, 2);
    bool prefetches = size == 3 && operation == 2;
    bool loads = operation != 0 && !prefetches;
    bool whole = size == 3 && !prefetches;
    if ((word & 0x3b000000) == 0x39000000) { /* ldr and str, at an offset that is scaled */
        return accessing(word, loads, whole, (int64_t)field(word, 10, 12) << size, 0);
    }
    if ((word & 0x3b200000) == 0x38000000) { /* ldur and stur, and those that move the base */
        return accessing(word, loads, whole, a64_signed_field(word, 12, 9), field(word, 10, 2));
    }
    /* No compiler saves or restores a register in any other way. */
    return accessing(word, field(word, 22, 1), false, 0, 0);
}

struct a64_instruction a64_decode(uint32_t word)
{
    if ((word & 0x1c000000) == 0x14000000) {
        return decode_control(word);
    }
    if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000) {
        return decode_arithmetic(word);
    }
    if ((word & 0x0a000000) == 0x08000000) {
        return decode_access(word);
    }
    if ((word & 0xffa0f800) == 0x04205000) { /* addvl and addpl, which size frames for SVE */
        return clobbering(operand(word, 0, true));
    }
    return having(word >> 16 == 0 ? A64_STOP : A64_NOTHING, REGISTER_NONE, REGISTER_NONE, 0);
}

uint32_t a64_word_at(struct code_window *code, uint64_t address)
{
    uint32_t word = 0;
    if (address % A64_INSTRUCTION_SIZE == 0) {
        memcpy(&word, code_at(code, address), sizeof word);
    }
    return word;
}

struct a64_instruction a64_instruction_at(struct code_window *code, uint64_t address)
{
    return a64_decode(a64_word_at(code, address));
}

bool a64_changes(struct a64_instruction instruction, uint8_t number)
{
    bool writes = instruction.effect >= A64_CLOBBER && instruction.effect <= A64_LOAD;
    return (writes && (instruction.targets[0] == number || instruction.targets[1] == number)) ||
           (instruction.step != 0 && instruction.base == number);
}

bool a64_follows_call(struct code_window *code, uint64_t address)
{
    return a64_instruction_at(code, address - A64_INSTRUCTION_SIZE).effect == A64_CALL;
}

uint64_t a64_direct_callee(struct code_window *code, uint64_t return_address)
{
    uint64_t address = return_address - A64_INSTRUCTION_SIZE;
    struct a64_instruction call = a64_instruction_at(code, address);
    bool direct = call.effect == A64_CALL && call.base == REGISTER_NONE;
    return direct ? address + (uint64_t)call.amount : 0;
}

uint64_t a64_last_change(struct code_window *code, uint64_t address, uint8_t number)
{
    for (unsigned count = 0; count < LONGEST_PROLOGUE; count++) {
        address -= A64_INSTRUCTION_SIZE;
        struct a64_instruction instruction = a64_instruction_at(code, address);
        if (instruction.effect >= A64_CALL) {
            break;
        }
        if (a64_changes(instruction, number)) {
            return address;
        }
    }
    return 0;
}
