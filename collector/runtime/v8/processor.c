#include "collector/runtime/v8/processor.h"

#include "model/base/memory.h"

#include <elf.h>

static const struct v8_processor PROCESSORS[] = {
    {
        .elf_machine = EM_X86_64,
        .decode = flow_of_x86_64,
        .closure_register = 5, /* rdi */
        .root_register = 13,
        .bytecode_register = 12,
        .bytecode_offset_register = 9,
    },
    {
        .elf_machine = EM_AARCH64,
        .decode = flow_of_aarch64,
        .closure_register = 1,
        .root_register = 26,
        .bytecode_register = 20,
        .bytecode_offset_register = 19,
        .saved_by_entry = 18 * 8, /* x19 to x28, and d8 to d15 */
        .saved_by_regexp = 10 * 8,
    },
};

const struct v8_processor *v8_processor_find(uint16_t elf_machine)
{
    for (size_t i = 0; i < COUNT_OF(PROCESSORS); i++) {
        if (PROCESSORS[i].elf_machine == elf_machine) {
            return &PROCESSORS[i];
        }
    }
    return NULL;
}
