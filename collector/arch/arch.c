#include "collector/arch/arch.h"

uint64_t arch_all_registers(const struct arch *arch)
{
    return REGISTER_BIT(arch->register_count) - 1;
}

uint64_t arch_caller_registers(const struct arch *arch)
{
    return arch->preserved | REGISTER_BIT(REGISTER_STACK) | REGISTER_BIT(REGISTER_INSTRUCTION);
}

static uint64_t perf_mask(const struct arch *arch, uint64_t registers)
{
    uint64_t mask = 0;
    for (; registers; registers &= registers - 1) {
        mask |= REGISTER_BIT(arch->registers[__builtin_ctzll(registers)].perf);
    }
    return mask;
}

uint64_t arch_sample_mask(const struct arch *arch)
{
    return perf_mask(arch, arch_all_registers(arch));
}

uint64_t arch_frame_pointer_mask(const struct arch *arch)
{
    return perf_mask(arch, arch->frame_pointer_registers);
}

void arch_read_registers(const struct arch *arch, struct registers *registers, uint64_t mask,
                         const uint64_t *sampled)
{
    uint64_t by_bit[64];
    const uint8_t *next = (const uint8_t *)sampled;
    for (uint64_t rest = mask; rest; rest &= rest - 1, next += ARCH_WORD) {
        memcpy(&by_bit[__builtin_ctzll(rest)], next, ARCH_WORD);
    }
    uint64_t known = 0;
    for (unsigned number = arch->register_count; number-- > 0;) {
        unsigned bit = arch->registers[number].perf;
        bool present = mask >> bit & 1;
        registers->values[number] = present ? by_bit[bit] : 0;
        known = known << 1 | present;
    }
    registers->known = known;
}

uint8_t arch_register_of_dwarf(const struct arch *arch, uint64_t number)
{
    for (uint8_t own = arch->register_count; own-- > 0;) {
        if (arch->registers[own].dwarf == number) {
            return own;
        }
    }
    return REGISTER_NONE;
}

uint8_t arch_register_of_libunwind(const struct arch *arch, int number)
{
    for (uint8_t own = 0; own < arch->register_count; own++) {
        if (arch->registers[own].libunwind == number) {
            return own;
        }
    }
    return REGISTER_NONE;
}
