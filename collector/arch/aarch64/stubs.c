#include "collector/arch/aarch64/stubs.h"

#include "collector/arch/aarch64/instruction.h"

enum {
    LONGEST_STUB = 6, /* instructions: bti; adrp x16; ldr x17; add x16; autia1716; br x17 */
    PAGE_SHIFT = 12,  /* of adrp, whatever the size of the kernel's pages */
};

static const uint32_t BTI_C = 0xd503245f;

/* 0 outside the bytes. */
static uint32_t word_in(struct bytes code, uint64_t offset)
{
    uint32_t word = 0;
    if (offset < code.size && code.size - offset >= sizeof word) {
        memcpy(&word, code.start + offset, sizeof word);
    }
    return word;
}

bool a64_read_plt_stub(struct bytes section, uint64_t base, uint64_t offset, struct plt_stub *stub)
{
    uint64_t at = offset - offset % A64_INSTRUCTION_SIZE;
    at += word_in(section, at) == BTI_C ? A64_INSTRUCTION_SIZE : 0;
    for (int count = 0; count < LONGEST_STUB; count++, at -= A64_INSTRUCTION_SIZE) {
        uint32_t word = word_in(section, at);
        if ((word & 0x9f00001f) != 0x90000010) { /* adrp x16 */
            continue;
        }
        struct a64_instruction load = a64_decode(word_in(section, at + A64_INSTRUCTION_SIZE));
        int64_t pages = a64_signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
        uint64_t page = ((base + at) >> PAGE_SHIFT) + (uint64_t)pages;
        *stub = (struct plt_stub){.slot = (page << PAGE_SHIFT) + (uint64_t)load.amount};
        return load.effect == A64_LOAD && load.base == A64_X16;
    }
    return false;
}

bool a64_is_jump_to(struct bytes code, uint64_t distance)
{
    uint64_t at = word_in(code, 0) == BTI_C ? A64_INSTRUCTION_SIZE : 0;
    struct a64_instruction jump = a64_decode(word_in(code, at));
    return jump.effect == A64_JUMP && at + (uint64_t)jump.amount == distance;
}
