#include "collector/arch/aarch64/path.h"

#include "model/base/memory.h"

enum {
    BASE_ZERO = BASE_CFA + 1, /* the base of a constant */
    FARTHEST = 1 << 24,
};

static const struct value_location UNKNOWN = {.base = REGISTER_NONE};

static struct value_location get(const struct a64_path *path, uint8_t number)
{
    return number == REGISTER_NONE ? UNKNOWN : path->values[number];
}

static void set(struct a64_path *path, uint8_t number, struct value_location value)
{
    if (number != REGISTER_NONE) {
        path->values[number] = value;
    }
}

static struct value_location plus(struct value_location value, int64_t amount)
{
    int64_t sum = value.offset + amount;
    value.offset = (int32_t)sum;
    return (value.loaded && amount != 0) || sum > FARTHEST || sum < -FARTHEST ? UNKNOWN : value;
}

static void forget_across_call(struct a64_path *path)
{
    for (unsigned number = A64_LINK; number < A64_REGISTER_COUNT; number++) {
        path->values[number] = UNKNOWN;
    }
}

void a64_path_begin(struct a64_path *path, uint64_t address, bool after_call)
{
    path->address = address;
    for (unsigned number = 0; number < A64_REGISTER_COUNT; number++) {
        path->values[number] = (struct value_location){.base = (uint8_t)number};
    }
    for (size_t i = 0; i < COUNT_OF(path->saves); i++) {
        path->saves[i].slot = UNKNOWN;
    }
    if (after_call) {
        forget_across_call(path);
    }
}

static struct value_location load(const struct a64_path *path, struct value_location slot)
{
    if (!a64_points_at_stack(slot)) {
        return UNKNOWN;
    }
    for (size_t i = 0; i < COUNT_OF(path->saves); i++) {
        if (path->saves[i].slot.base == slot.base && path->saves[i].slot.offset == slot.offset) {
            return path->saves[i].value;
        }
    }
    slot.loaded = true;
    return slot.base == REGISTER_STACK && slot.offset < 0 ? UNKNOWN : slot;
}

static void store(struct a64_path *path, struct value_location slot, uint8_t number)
{
    if (number < COUNT_OF(path->saves) && path->saves[number].slot.base == REGISTER_NONE &&
        a64_points_at_stack(slot)) {
        path->saves[number].slot = slot;
        path->saves[number].value = path->values[number];
    }
}

static struct value_location result(const struct a64_path *path, struct a64_instruction instruction)
{
    struct value_location base = get(path, instruction.base);
    struct value_location index = get(path, instruction.index);
    switch (instruction.effect) {
    case A64_CONSTANT:
        return plus((struct value_location){.base = BASE_ZERO}, instruction.amount);
    case A64_ADD:
        return plus(base, instruction.amount);
    case A64_ADD_REGISTER:
        return index.base == BASE_ZERO ? plus(base, instruction.amount * index.offset) : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

void a64_path_execute(struct a64_path *path, struct a64_instruction instruction)
{
    struct value_location base = get(path, instruction.base);
    for (int i = 0; i < 2; i++) {
        struct value_location slot = plus(base, instruction.amount + (int64_t)i * ARCH_WORD);
        if (instruction.effect == A64_STORE) {
            store(path, slot, instruction.targets[i]);
        } else if (instruction.effect == A64_LOAD) {
            set(path, instruction.targets[i], load(path, slot));
        } else if (instruction.effect != A64_NOTHING) {
            set(path, instruction.targets[i], result(path, instruction));
        }
    }
    if (instruction.step != 0) {
        set(path, instruction.base, plus(base, instruction.step));
    }
    if (instruction.effect == A64_CALL) {
        forget_across_call(path);
    }
    path->address += A64_INSTRUCTION_SIZE;
}
