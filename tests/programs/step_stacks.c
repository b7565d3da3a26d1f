/* step_stacks PROGRAM [ARG...]
 * Runs a program an instruction at a time, noting each call, and unwinds it at every instruction.
 * Samples hardly ever land on some of them. Prints a line for each that it judges: `whole`, `cut`
 * or `wrong`, then the file and the address in it. */
#include "collector/arch/supported/supported.h"
#include "collector/stacks/live_stack.h"
#include "collector/stacks/process.h"
#include "collector/unwind/unwinder.h"
#include "tests/programs/stepped_thread.h"

#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COPY_SIZE = 64 * 1024,
};

struct call {
    uint64_t returns_to;
    uint64_t stack; /* the caller's stack pointer */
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

/* A call is over when control comes to its return address, or longjmp has left its frame. */
static void follow_calls(struct tracer *tracer, const struct registers *before,
                         const struct registers *now, bool signalled)
{
    const struct arch *arch = arch_of_host();
    uint64_t from = before->values[REGISTER_INSTRUCTION];
    uint64_t to = now->values[REGISTER_INSTRUCTION];
    uint64_t stack = now->values[REGISTER_STACK];
    for (; tracer->calls.count > 0; tracer->calls.count--) {
        struct call last = tracer->calls.items[tracer->calls.count - 1];
        if (stack < last.stack ||
            (stack == last.stack && !arch->pushed_by_call && to != last.returns_to)) {
            break;
        }
    }
    uint64_t link = new_return_address(tracer->thread->tid, before, now, signalled);
    if (signalled) {
        ARRAY_PUSH(tracer->calls, (struct call){from, stack + arch->pushed_by_call + ARCH_WORD});
    }
    if (signalled || (link != 0 && link - from <= LONGEST_CALL && link != to)) {
        ARRAY_PUSH(tracer->calls, (struct call){link, stack + arch->pushed_by_call});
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

static void judge(struct tracer *tracer, const struct registers *now)
{
    uint64_t stack = now->values[REGISTER_STACK];
    size_t judged = tracer->judged.pairs.count;
    if (pair_set_add(&tracer->judged, now->values[REGISTER_INSTRUCTION], stack) != judged) {
        return;
    }
    struct walk walk = {.registers = *now};
    process_table_complete(&tracer->processes, tracer->thread);
    live_stack_read(&tracer->memory, tracer->thread->tid, stack, COPY_SIZE);
    struct stack_copy copy = live_stack_from(&tracer->memory, stack);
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
    return_to_breakpoint(pid);
    ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL);
}

/* Returns the program's wait status. */
static int trace(struct tracer *tracer, pid_t pid)
{
    struct registers before = {0};
    int status = 0;
    int delivered = 0;
    while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
        struct registers now = read_registers(pid);
        if (follows_system_call(pid, &now)) { /* a system call may have mapped something */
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
    struct tracer tracer = {.unwinder = unwinder_new(arch_of_host(), &err)};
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
