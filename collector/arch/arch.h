/* All that is particular to a processor. Each has a folder here that fills in one struct arch, and
 * supported/ chooses among them. None includes the host's headers for its numbers, so that a
 * recording from one processor can be read on another. */
#pragma once

#include "collector/arch/rule.h"
#include "collector/elf/code_window.h"
#include "collector/elf/go_table.h"

/* What others call one of our registers. */
struct register_numbers {
    /* For REGISTER_INSTRUCTION, the column of the return address. A link register has the same. */
    uint8_t dwarf;
    uint8_t perf; /* its bit in perf_event_attr.sample_regs_user */
    uint8_t libunwind;
    /* Where the kernel saved it, from the stack pointer with which a signal handler returns. */
    uint16_t signal_offset;
};

/* Which relocation a stub of the PLT goes through. */
struct plt_stub {
    bool numbered;
    int number;    /* in .rela.plt, if `numbered` */
    uint64_t slot; /* otherwise, the address that the relocation fills */
};

/* Addresses are the module's own. `at_call` says that one is a return address. */
struct arch {
    const char *name; /* as uname has it */
    uint16_t elf_machine;
    /* The boot option without which the PMU's interrupt can be masked. NULL if it never can. */
    const char *pmu_nmi_option;

    /* Registers. The sets have a REGISTER_BIT for each. */
    const struct register_numbers *registers; /* by our number */
    uint8_t register_count;
    uint8_t result_register; /* of a system call */
    uint8_t link_register;   /* REGISTER_NONE where a call pushes its return address */
    uint32_t preserved;      /* across a call, besides the stack pointer */
    /* Those that take a walk from the sampled function to a frame pointer. */
    uint64_t frame_pointer_registers;

    /* Calls. */
    uint8_t pushed_by_call;     /* bytes; 0 where the return address goes to a link register */
    uint64_t code_address_mask; /* clears the signature of a signed return address */
    /* Whether the instruction before the address can be a call. */
    bool (*follows_call)(struct code_window *code, uint64_t address);
    /* Where that call goes; 0 unless that is written in the instruction. */
    uint64_t (*direct_callee)(struct code_window *code, uint64_t return_address);

    /* Frame records. The last three take a compact rule. */
    struct rule (*frame_pointer_rule)(void);
    /* Whether the rule shows that the frame pointer points at the frame's own record. */
    bool (*keeps_frame_pointer)(const struct rule *rule);
    /* Whether it shows that the frame has no record, so that frame pointers skip its caller. */
    bool (*hides_caller)(const struct rule *rule);
    /* Where the record is, in a frame that has one. */
    uint64_t (*record_address)(const struct rule *rule, uint64_t cfa);

    /* Code without an unwind table. A rule of RULE_NONE says that nothing is known. */

    /* For what libraries write by hand: signal returns, clone, the start of a thread, and fibers.
     */
    struct rule (*landmark_rule)(struct code_window *code, uint64_t address);
    /* Works a rule out from the instructions. Only with `look_back` may it search those before
     * the address for the function's start. */
    struct rule (*infer_rule)(struct code_window *code, uint64_t address, bool at_call,
                              bool look_back);
    /* The last instruction to change the register, in the straight run that leads to the address;
     * or 0. NULL where instructions cannot be read backwards. */
    uint64_t (*last_change)(struct code_window *code, uint64_t address, uint8_t number);
    /* Whether the address is in the code at an ELF file's entry point, and that code takes over the
     * stack that the kernel made. A shared library's entry point can be any function. */
    bool (*in_process_entry)(struct code_window *code, uint64_t entry, uint64_t address);
    /* Whether the function has recorded, on its way to the address, where glibc's pthread_exit is
     * to jump. NULL where that looks like any other store. */
    bool (*follows_exit_jump_setup)(struct code_window *code, uint64_t address);
    /* The function to which the code at a return address passes the result at once, or 0. */
    uint64_t (*result_receiver)(struct code_window *code, uint64_t return_address);

    /* Go. `frame_size` is what its table gives for the address. */
    const char *go_entry_points[2];
    struct rule (*go_rule)(struct code_window *code, const struct go_function *function,
                           int32_t frame_size, uint64_t address, bool at_call);

    /* Disassembly. */
    int capstone_arch;
    int capstone_mode;
    /* For an instruction that capstone does not know. CODE_MARGIN bytes can be read. */
    uint8_t (*instruction_length)(const uint8_t *code);

    /* Stubs. */
    uint32_t irelative_relocation;
    /* Reads the stub that holds byte `offset` of a PLT section, which starts at address `base`. */
    bool (*read_plt_stub)(struct bytes section, uint64_t base, uint64_t offset,
                          struct plt_stub *stub);
    /* Whether the code does nothing but jump that far from its own start. */
    bool (*is_jump_to)(struct bytes code, uint64_t distance);
};

/* For perf_event_attr.sample_regs_user: every register, or only `frame_pointer_registers`. */
uint64_t arch_sample_mask(const struct arch *arch);
uint64_t arch_frame_pointer_mask(const struct arch *arch);
/* Reads a sample's registers, of which there is one for each bit of `mask`. */
void arch_read_registers(const struct arch *arch, struct registers *registers, uint64_t mask,
                         const uint64_t *sampled);

/* Our number for another's, or REGISTER_NONE. A link register goes before REGISTER_INSTRUCTION. */
uint8_t arch_register_of_dwarf(const struct arch *arch, uint64_t number);
uint8_t arch_register_of_libunwind(const struct arch *arch, int number);

/* The sets of all registers, and of those that a step to a caller recovers. */
uint64_t arch_all_registers(const struct arch *arch);
uint64_t arch_caller_registers(const struct arch *arch);
