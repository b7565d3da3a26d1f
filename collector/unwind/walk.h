/* What a walk up a stack reads, where it stands, and what it yields. */
#pragma once

#include "collector/arch/registers.h"
#include "collector/elf/module.h"
#include "model/base/memory.h"

enum unwind_end {
    UNWIND_COMPLETE,    /* reached the thread's outermost frame */
    UNWIND_OUT_OF_COPY, /* the next frame lies beyond the copied stack */
    UNWIND_NO_RULE,     /* no unwind table or frame pointer covers the address */
    UNWIND_DAMAGED,     /* the rules led somewhere that no frame can be */
};

/* Memory of the target. */
struct stack_copy {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
    /* Optional: the user part of the kernel's call chain, which starts with the sampled
     * instruction. It continues the walk outside the copy, through code known to keep frame
     * pointers. Give it only with the sample's own registers. */
    const uint64_t *returns;
    size_t return_count;
};

/* An address inside an instruction: for a return address, one has been taken off. */
struct code_address {
    struct module *module; /* NULL outside every mapping */
    uint64_t address;      /* the module's own */
};

/* A walk up one stack. It can be copied, and taken up again with more memory. */
struct walk {
    struct registers registers; /* of the last frame found */
    bool at_call;               /* its instruction pointer is a return address */
    bool loose_stack; /* its stack pointer follows from a callee's frame pointer, and may be off */
};

/* Innermost first. */
struct call_chain {
    ARRAY(struct code_address) frames;
};
