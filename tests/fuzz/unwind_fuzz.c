/* The input is an ELF file, and its last bytes also make a stack and registers. Whatever the
 * tables and the code say, each walk ends, and finds no more frames than the stack has room for. */
#include "collector/arch/supported/supported.h"
#include "collector/arch/x86_64/x86_64.h"
#include "collector/elf/module.h"
#include "collector/unwind/unwinder.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    STACK_WORDS = 80, /* room for a signal frame of Arm */
    CHOICES = STACK_WORDS + REGISTER_LIMIT,
    WALKS = 8,
    FRAME_LIMIT = 130 * STACK_WORDS, /* each signal frame can start the stack over */
};

#define CODE_ADDRESS UINT64_C(0x555500000000)
#define STACK_ADDRESS UINT64_C(0x7ffc00000000)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Random words lead nowhere, so most are made to point at the code or the stack. */
static uint64_t word_of(uint16_t choice)
{
    uint64_t offset = choice >> 2;
    if ((choice & 3) == 0) {
        return offset;
    }
    return (choice & 3) == 1 ? STACK_ADDRESS + offset % (STACK_WORDS + 8) * ARCH_WORD
                             : CODE_ADDRESS + offset;
}

static void walk_from_each(struct unwinder *unwinder, const struct address_space *space,
                           const uint64_t *words)
{
    struct stack_copy stack = {.address = STACK_ADDRESS,
                               .bytes = (const uint8_t *)words,
                               .size = STACK_WORDS * ARCH_WORD,
                               .returns = words + WALKS,
                               .return_count = WALKS};
    struct call_chain chain = {0};
    for (size_t i = 0; i < WALKS; i++) {
        struct walk walk = {.registers.known = arch_all_registers(unwinder_arch(unwinder))};
        memcpy(walk.registers.values, words + STACK_WORDS, REGISTER_LIMIT * sizeof *words);
        walk.registers.values[REGISTER_STACK] = STACK_ADDRESS;
        walk.registers.values[REGISTER_INSTRUCTION] = words[STACK_WORDS - 1 - i];
        chain.frames.count = 0;
        (i % 4 ? unwinder_walk : unwinder_follow)(unwinder, space, &stack, &walk, &chain);
        assert(chain.frames.count > 0 && chain.frames.count < FRAME_LIMIT);
    }
    free(chain.frames.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint16_t choices[CHOICES];
    if (size < sizeof choices) {
        return 0;
    }
    memcpy(choices, data + size - sizeof choices, sizeof choices);
    uint64_t words[CHOICES];
    for (size_t i = 0; i < CHOICES; i++) {
        words[i] = word_of(choices[i]);
    }

    struct module module = {.kind = MODULE_FILE, .tried_debug_file = true};
    image_copy(&module.file.image, (struct bytes){data, size});
    struct address_space space = {0};
    address_space_map(&space,
                      (struct mapping){CODE_ADDRESS, CODE_ADDRESS + size, CODE_ADDRESS, &module});
    struct error err;
    const struct arch *arch = arch_of_elf(module_elf(&module));
    struct unwinder *unwinder = unwinder_new(arch ? arch : &ARCH_X86_64, &err);
    assert(unwinder);
    walk_from_each(unwinder, &space, words);

    unwinder_free(unwinder);
    address_space_release(&space);
    module_release(&module);
    return 0;
}
