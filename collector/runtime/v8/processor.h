/* What V8 does differently on each processor. Registers have their DWARF numbers. */
#pragma once

#include "collector/runtime/flow.h"

struct v8_processor {
    uint16_t elf_machine;
    flow_decoder *decode;
    uint8_t closure_register;  /* at a function's entry */
    uint8_t root_register;     /* points into the thread's isolate */
    uint8_t bytecode_register; /* these two, in the interpreter */
    uint8_t bytecode_offset_register;
    /* The bytes of registers that are saved above the frame record, in the frames that C++ calls.
     */
    uint8_t saved_by_entry;
    uint8_t saved_by_regexp;
};

/* NULL for a processor that is not in the table. */
const struct v8_processor *v8_processor_find(uint16_t elf_machine);
