/* All that is particular to the processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef __x86_64__
#error "Flamerig supports x86-64 only"
#endif

/* DWARF's numbers. */
enum {
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_INSTRUCTION = 16,
    REGISTER_COUNT = 17,
};

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

/* For perf_event_attr.sample_regs_user. */
uint64_t arch_sample_mask(void);
/* Reads a sample's registers, of which there is one for each bit of `mask`. */
void arch_read_registers(struct registers *registers, uint64_t mask, const uint64_t *sampled);
