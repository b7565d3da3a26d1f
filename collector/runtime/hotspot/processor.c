#include "collector/runtime/hotspot/processor.h"

#include "model/base/memory.h"

#include <elf.h>

enum {
    RAX = 0,
    RBX = 3,
    RSP = 7,
    R13 = 13,

    X9 = 9,
    X12 = 12,
    X13 = 13,
    X19 = 19,
    X20 = 20,
    X22 = 22,
    AARCH64_SP = 31,
};

static const struct jvm_processor PROCESSORS[] = {
    {
        .elf_machine = EM_X86_64,
        .decode = flow_of_x86_64,
        .method_register = RBX,
        .bytecode_register = R13,
        .bytecode_slot = -8,
        .unfinished_words = 8,
        .entering = {{ON_STACK, R13}, {RAX, R13}},
        .leaving = {{ON_STACK, RBX}, {R13, RBX}, {R13, RSP}},
    },
    {
        .elf_machine = EM_AARCH64,
        .decode = flow_of_aarch64,
        .method_register = X12,
        .bytecode_register = X22,
        .bytecode_slot = -9,
        .unfinished_words = 10,
        /* Which of the two holds the caller's stack pointer depends on the version. */
        .entering = {{ON_STACK, X13}, {ON_STACK, X19}},
        .leaving = {{ON_STACK, X9}, {ON_STACK, X20}, {ON_STACK, AARCH64_SP}},
    },
};

const struct jvm_processor *jvm_processor_of(const struct arch *arch)
{
    for (size_t i = 0; i < COUNT_OF(PROCESSORS); i++) {
        if (PROCESSORS[i].elf_machine == arch->elf_machine) {
            return &PROCESSORS[i];
        }
    }
    return NULL;
}
