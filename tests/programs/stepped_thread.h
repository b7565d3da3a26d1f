/* What step_stacks asks of a thread that it has stopped, for each processor. */
#pragma once

#include "collector/arch/supported/supported.h"

#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#ifdef __aarch64__

#include "collector/arch/aarch64/aarch64.h"

#define BREAKPOINT 0xd4200000L
#define LONGEST_CALL 4

/* The kernel gives them in perf's order. */
static inline struct registers read_registers(pid_t pid)
{
    struct user_regs_struct now;
    ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){&now, sizeof now});
    struct registers registers;
    arch_read_registers(&ARCH_AARCH64, &registers, arch_sample_mask(&ARCH_AARCH64),
                        (const uint64_t *)&now);
    return registers;
}

static inline uint32_t instruction_at(pid_t pid, uint64_t address)
{
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, pid, address, NULL);
}

static inline bool follows_system_call(pid_t pid, const struct registers *now)
{
    return instruction_at(pid, now->values[REGISTER_INSTRUCTION] - 4) == 0xd4000001;
}

/* What the last step may have set up as a return address, or 0. */
static inline uint64_t new_return_address(pid_t pid, const struct registers *before,
                                          const struct registers *now, bool signalled)
{
    uint32_t word = instruction_at(pid, before->values[REGISTER_INSTRUCTION]);
    bool called = word >> 26 == 0x25 || word >> 12 == 0xd63f0; /* bl, blr */
    return signalled || called ? now->values[ARCH_AARCH64.link_register] : 0;
}

/* The thread stops before the breakpoint. */
static inline void return_to_breakpoint(pid_t pid)
{
    (void)pid;
}

#else

#include "collector/arch/x86_64/instruction.h"
#include "collector/arch/x86_64/registers.h"
#include "collector/arch/x86_64/x86_64.h"

#define BREAKPOINT 0xccL
#define LONGEST_CALL X86_LONGEST_INSTRUCTION

static inline struct registers read_registers(pid_t pid)
{
    struct user_regs_struct now;
    ptrace(PTRACE_GETREGS, pid, NULL, &now);
    return (struct registers){.known = arch_all_registers(&ARCH_X86_64),
                              .values = {
                                  [REGISTER_INSTRUCTION] = now.rip,
                                  [REGISTER_STACK] = now.rsp,
                                  [REGISTER_FRAME] = now.rbp,
                                  [X86_RBX] = now.rbx,
                                  [X86_R12] = now.r12,
                                  [X86_R13] = now.r13,
                                  [X86_R14] = now.r14,
                                  [X86_R15] = now.r15,
                                  [X86_RAX] = now.rax,
                                  [X86_RDX] = now.rdx,
                                  [X86_RCX] = now.rcx,
                                  [X86_RSI] = now.rsi,
                                  [X86_RDI] = now.rdi,
                                  [X86_R8] = now.r8,
                                  [X86_R9] = now.r9,
                                  [X86_R10] = now.r10,
                                  [X86_R11] = now.r11,
                              }};
}

static inline bool follows_system_call(pid_t pid, const struct registers *now)
{
    (void)now;
    return ptrace(PTRACE_PEEKUSER, pid, offsetof(struct user, regs.orig_rax), NULL) >= 0;
}

static inline uint64_t new_return_address(pid_t pid, const struct registers *before,
                                          const struct registers *now, bool signalled)
{
    uint64_t stack = now->values[REGISTER_STACK];
    bool pushed = stack == before->values[REGISTER_STACK] - ARCH_WORD;
    return signalled || pushed ? (uint64_t)ptrace(PTRACE_PEEKDATA, pid, stack, NULL) : 0;
}

static inline void return_to_breakpoint(pid_t pid)
{
    size_t slot = offsetof(struct user, regs.rip);
    ptrace(PTRACE_POKEUSER, pid, slot, ptrace(PTRACE_PEEKUSER, pid, slot, NULL) - 1);
}

#endif
