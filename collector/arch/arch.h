/* All that is particular to the processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef __x86_64__
#error "Flamerig supports x86-64 only"
#endif

struct arch {
    const char *name; /* as uname has it */
};

/* DWARF's numbers. */
enum {
    REGISTER_RESULT = 0,
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_INSTRUCTION = 16,
    REGISTER_COUNT = 17,
    REGISTER_NONE = 17,
};

enum {
    REGISTERS_ALL = (1 << REGISTER_COUNT) - 1,
    REGISTERS_PRESERVED = 1 << 3 | 1 << 6 | 0xf << 12, /* across a call: rbx, rbp, r12 to r15 */
    ARCH_ELF_MACHINE = 62,
    ARCH_WORD = 8,
    ARCH_STACK_ALIGNMENT = 16, /* at a call */
    ARCH_LONGEST_INSTRUCTION = 15,
    ARCH_DIRECT_CALL_LENGTH = 5,
};

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint32_t known; /* a bit for each */
};

/* For perf_event_attr.sample_regs_user. */
uint64_t arch_sample_mask(const struct arch *arch);
/* The same, for the few that take a walk from the sampled function to a frame pointer. */
uint64_t arch_frame_pointer_mask(const struct arch *arch);
/* Reads a sample's registers, of which there is one for each bit of `mask`. */
void arch_read_registers(const struct arch *arch, struct registers *registers, uint64_t mask,
                         const uint64_t *sampled);

/* Where the kernel saved an interrupted register, from the stack pointer with which a signal
 * handler returns. */
size_t arch_signal_offset(unsigned number);

/* Code that the C libraries write by hand, often without unwind rules. */
enum landmark {
    LANDMARK_NONE,
    LANDMARK_SIGNAL_RETURN, /* a signal handler returns here */
    LANDMARK_CLONE_RETURN,  /* after clone: the child if REGISTER_RESULT is 0, else the parent */
    LANDMARK_FIRST_RETURN,  /* the first function of a thread or a coroutine returns here */
};

enum {
    LANDMARK_REACH = 16
};

/* `code` points at an instruction, and LANDMARK_REACH bytes can be read on either side. */
enum landmark arch_landmark(const uint8_t *code);
/* Whether the instruction before `code` can be a call. Reads as arch_landmark does. */
bool arch_follows_call(const uint8_t *code);
/* Whether code at an ELF file's entry point takes over the stack that the kernel made. A shared
 * library's entry point can be any function. Reads as arch_landmark does. */
bool arch_starts_process(const uint8_t *code);

/* Whether the instruction sets glibc's record of where an exiting thread jumps to. */
bool arch_sets_exit_jump(const uint8_t *code);

/* What an instruction does to the flow of control, the stack pointer and the frame pointer. */
enum effect {
    EFFECT_NONE,
    EFFECT_PADDING,
    EFFECT_SET,   /* target = source + amount; a source of REGISTER_NONE is any other value */
    EFFECT_LOAD,  /* target = [source + amount] */
    EFFECT_STORE, /* [target + amount] = source */
    EFFECT_PUSH,  /* source */
    EFFECT_POP,   /* target */
    EFFECT_LEAVE, /* sets the stack pointer to the frame pointer, and pops that */
    EFFECT_CALL,
    EFFECT_JUMP,   /* by `amount`, from the instruction's end */
    EFFECT_BRANCH, /* likewise, or not at all */
    EFFECT_COMPUTED_JUMP,
    EFFECT_RETURN, /* or a tail call through a linker's table */
    EFFECT_STOP,   /* a trap, or no instruction at all */
};

/* Registers are REGISTER_STACK, REGISTER_FRAME or REGISTER_NONE. */
struct instruction {
    enum effect effect;
    uint8_t length;
    uint8_t target;
    uint8_t source;
    int64_t amount;
};

/* Twice ARCH_LONGEST_INSTRUCTION bytes can be read. */
struct instruction arch_decode(const uint8_t *code);
