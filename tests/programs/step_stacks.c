/* step_stacks PROGRAM [ARG...]
 * Runs a program an instruction at a time, noting each call, and unwinds it at every instruction.
 * Samples hardly ever land on some of them. Prints a line for each that it judges: `whole`, `cut`
 * or `wrong`, then the file and the address in it. */
#include "collector/arch/x86_64/instruction.h"
#include "collector/arch/x86_64/registers.h"
#include "collector/arch/x86_64/x86_64.h"
#include "collector/stacks/live_stack.h"
#include "collector/stacks/process.h"
#include "collector/unwind/unwinder.h"

#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COPY_SIZE = 64 * 1024,
    BREAKPOINT = 0xcc,
};

struct call {
    uint64_t returns_to;
    uint64_t slot; /* it is over once the stack pointer is above this */
};

struct tracer {
    struct process_table processes;
    struct thread *thread;
    struct unwinder *unwinder;
    ARRAY(struct call) calls;
    struct pair_set judged;
    struct live_stack memory;
    struct call_chain chain;
};

static void follow_calls(struct tracer *tracer, const struct user_regs_struct *before,
                         const struct user_regs_struct *now, bool signalled)
{
    while (tracer->calls.count > 0 &&
           tracer->calls.items[tracer->calls.count - 1].slot < now->rsp) {
        tracer->calls.count--;
    }
    if (!signalled && now->rsp != before->rsp - ARCH_WORD) {
        return;
    }
    uint64_t top = (uint64_t)ptrace(PTRACE_PEEKDATA, tracer->thread->tid, now->rsp, NULL);
    if (signalled) {
        ARRAY_PUSH(tracer->calls, (struct call){before->rip, now->rsp + ARCH_WORD});
    }
    if (signalled || (top - before->rip <= X86_LONGEST_INSTRUCTION && top != now->rip)) {
        ARRAY_PUSH(tracer->calls, (struct call){top, now->rsp});
    }
}

static const char *verdict(const struct tracer *tracer, enum unwind_end end)
{
    size_t callers = tracer->chain.frames.count - 1;
    if (callers > tracer->calls.count ||
        (end == UNWIND_COMPLETE && callers < tracer->calls.count)) {
        return "wrong";
    }
    for (size_t i = 1; i <= callers; i++) {
        uint64_t truth = tracer->calls.items[tracer->calls.count - i].returns_to;
        const struct mapping *mapping = address_space_find(&tracer->thread->process->space, truth);
        struct code_address found = tracer->chain.frames.items[i];
        if (!mapping || mapping->module != found.module ||
            truth - mapping->bias - found.address > 1) {
            return "wrong";
        }
    }
    return end == UNWIND_COMPLETE ? "whole" : "cut";
}

static struct registers registers_of(const struct user_regs_struct *now)
{
    return (struct registers){.known = arch_all_registers(&ARCH_X86_64),
                              .values = {
                                  [REGISTER_INSTRUCTION] = now->rip,
                                  [REGISTER_STACK] = now->rsp,
                                  [REGISTER_FRAME] = now->rbp,
                                  [X86_RBX] = now->rbx,
                                  [X86_R12] = now->r12,
                                  [X86_R13] = now->r13,
                                  [X86_R14] = now->r14,
                                  [X86_R15] = now->r15,
                                  [X86_RAX] = now->rax,
                                  [X86_RDX] = now->rdx,
                                  [X86_RCX] = now->rcx,
                                  [X86_RSI] = now->rsi,
                                  [X86_RDI] = now->rdi,
                                  [X86_R8] = now->r8,
                                  [X86_R9] = now->r9,
                                  [X86_R10] = now->r10,
                                  [X86_R11] = now->r11,
                              }};
}

static void judge(struct tracer *tracer, const struct user_regs_struct *now)
{
    size_t judged = tracer->judged.pairs.count;
    if (pair_set_add(&tracer->judged, now->rip, now->rsp) != judged) {
        return;
    }
    struct walk walk = {.registers = registers_of(now)};
    process_table_complete(&tracer->processes, tracer->thread);
    live_stack_read(&tracer->memory, tracer->thread->tid, now->rsp, COPY_SIZE);
    struct stack_copy copy = live_stack_from(&tracer->memory, now->rsp);
    tracer->chain.frames.count = 0;
    enum unwind_end end = unwinder_walk(tracer->unwinder, &tracer->thread->process->space, &copy,
                                        &walk, &tracer->chain);
    struct code_address code = tracer->chain.frames.items[0];
    printf("%s %s %" PRIx64 "\n", verdict(tracer, end),
           code.module ? module_path(code.module) : "[unknown]", code.address);
}

/* The dynamic loader would take most of the time. */
static void run_to_entry(pid_t pid)
{
    waitpid(pid, NULL, 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/auxv", pid);
    FILE *file = fopen(path, "re");
    assert(file);
    Elf64_auxv_t entry = {0};
    while (fread(&entry, sizeof entry, 1, file) == 1 && entry.a_type != AT_ENTRY) {
    }
    fclose(file);
    long code = ptrace(PTRACE_PEEKTEXT, pid, entry.a_un.a_val, NULL);
    ptrace(PTRACE_POKETEXT, pid, entry.a_un.a_val, BREAKPOINT);
    ptrace(PTRACE_CONT, pid, NULL, NULL);
    waitpid(pid, NULL, 0);
    ptrace(PTRACE_POKETEXT, pid, entry.a_un.a_val, code);
    ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, regs.rip), entry.a_un.a_val);
    ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL);
}

/* Returns the program's wait status. */
static int trace(struct tracer *tracer, pid_t pid)
{
    struct user_regs_struct before = {0};
    int status = 0;
    int delivered = 0;
    while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
        struct user_regs_struct now;
        ptrace(PTRACE_GETREGS, pid, NULL, &now);
        if ((int64_t)now.orig_rax >= 0) { /* a system call may have mapped something */
            process_table_invalidate_mappings(&tracer->processes);
        }
        follow_calls(tracer, &before, &now, delivered != 0);
        judge(tracer, &now);
        before = now;
        delivered = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
        ptrace(PTRACE_SINGLESTEP, pid, NULL, (uintptr_t)delivered);
    }
    return status;
}

int main(int count, char **words)
{
    assert(count > 1);
    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(words[1], words + 1);
        _exit(127);
    }
    struct error err;
    struct module_set *modules = module_set_new(MODULES_LIVE);
    struct tracer tracer = {.unwinder = unwinder_new(&ARCH_X86_64, &err)};
    process_table_construct(&tracer.processes, modules, true);
    tracer.thread = process_table_thread(&tracer.processes, pid, pid);
    run_to_entry(pid);
    int status = trace(&tracer, pid);

    unwinder_free(tracer.unwinder);
    process_table_destruct(&tracer.processes);
    module_set_free(modules);
    pair_set_release(&tracer.judged);
    live_stack_release(&tracer.memory);
    free(tracer.calls.items);
    free(tracer.chain.frames.items);
    return status != 0;
}
