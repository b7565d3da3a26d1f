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

enum guide_answer {
    GUIDE_PASSES, /* the unwinder appends the frame's `code` and steps */
    GUIDE_STEPS,  /* `caller` is filled in */
    GUIDE_ENDS,   /* `end` says why. After UNWIND_OUT_OF_COPY, the frame may be asked for again. */
};

struct guided_step;

/* A language's runtime, which is asked first about every frame: see guide.h. */
struct guide {
    enum guide_answer (*step)(void *context, struct guided_step *step); /* NULL for no guide */
    void *context;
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
    struct guide guide; /* only unwinder_walk asks it */
};

/* An address inside an instruction: for a return address, one has been taken off. */
struct code_address {
    struct module *module; /* NULL outside every mapping, and if it is `named` */
    uint64_t address;      /* the module's own */
    /* The rest is 0 unless the process has a runtime. */
    uint64_t stack_pointer; /* of the machine's frame; 0 if unknown */
    uint32_t named;         /* the number of a runtime's frame */
    uint32_t interpreter;   /* 1 for native code that only runs a runtime's frames */
};

/* A walk up one stack. It can be copied, and taken up again with more memory. */
struct walk {
    struct registers registers; /* of the last frame found */
    bool at_call;               /* its instruction pointer is a return address */
    bool loose_stack; /* its stack pointer follows from a callee's frame pointer, and may be off */
    uint64_t guide_state[2]; /* what a guide left for itself; 0 after any other step */
};

/* Innermost first. */
struct call_chain {
    ARRAY(struct code_address) frames;
    size_t last_step;   /* where the frames begin that the walk's last frame stands for */
    bool needs_returns; /* the copy was not enough, and the kernel's `returns` could go further */
    bool lacks_callers; /* an interpreter had more frames than could be read */
};
