#include "collector/arch/x86_64/landmarks.h"

#include "collector/arch/x86_64/fiber_switch.h"
#include "collector/arch/x86_64/frames.h"
#include "collector/arch/x86_64/instruction.h"
#include "collector/arch/x86_64/prologue_analysis.h"
#include "collector/arch/x86_64/registers.h"
#include "model/base/memory.h"

enum {
    LANDMARK_REACH = 16, /* bytes that a pattern covers, on either side of the address */
    START_FUNCTION_REACH = 1024,
};

enum landmark {
    LANDMARK_NONE,
    LANDMARK_SIGNAL_RETURN, /* a signal handler returns here */
    LANDMARK_CLONE_RETURN,  /* after clone: the child if rax is 0, else the parent */
    LANDMARK_FIRST_RETURN,  /* the first function of a thread or a coroutine returns here */
};

/* Patterns are bytes, of which '?' matches any. */
struct pattern {
    const char *bytes;
    size_t length;
};

#define PATTERN(bytes)                                                                             \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

static bool matches(const uint8_t *code, struct pattern pattern)
{
    for (size_t i = 0; i < pattern.length; i++) {
        if (pattern.bytes[i] != '?' && (uint8_t)pattern.bytes[i] != code[i]) {
            return false;
        }
    }
    return true;
}

static const struct {
    enum landmark landmark;
    uint16_t positions; /* a bit for each offset in the pattern at which a frame can stand */
    struct pattern pattern;
} landmarks[] = {
    /* mov $15,%rax; syscall */
    {LANDMARK_SIGNAL_RETURN, 1 | 1 << 7 | 1 << 9, PATTERN("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")},
    {LANDMARK_SIGNAL_RETURN, 1 | 1 << 5 | 1 << 7, PATTERN("\xb8\x0f\0\0\0\x0f\x05")},
    /* glibc: syscall; test %rax,%rax; jl; jz; ret */
    {LANDMARK_CLONE_RETURN, 1 << 2 | 1 << 5 | 1 << 7,
     PATTERN("\x0f\x05\x48\x85\xc0\x7c?\x74\x01\xc3")},
    /* musl: syscall; test %eax,%eax; jnz; xor %ebp,%ebp; pop %rdi; call *%r9 */
    {LANDMARK_CLONE_RETURN, 1 << 2 | 1 << 4,
     PATTERN("\x0f\x05\x85\xc0\x75?\x31\xed\x5f\x41\xff\xd1")},
    {LANDMARK_FIRST_RETURN, 1 | 1 << 2 | 1 << 3 | 1 << 6, PATTERN("\x31\xed\x5f\x41\xff\xd1")},
    /* glibc's makecontext: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
    {LANDMARK_FIRST_RETURN, 1, PATTERN("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff")},
    {LANDMARK_FIRST_RETURN, 1, PATTERN("\xf3\x0f\x1e\xfa\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff")},
    /* Boost's make_fcontext: jmp *%rbx; then xor %rdi,%rdi; call _exit; hlt */
    {LANDMARK_FIRST_RETURN, 1 << 2, PATTERN("\xff\xe3\x48\x31\xff\xe8????\xf4")},
    {LANDMARK_FIRST_RETURN, 1 << 2, PATTERN("\xff\xe3\xf3\x0f\x1e\xfa\x48\x31\xff\xe8????\xf4")},
};

static enum landmark find_landmark(const uint8_t *code)
{
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        for (unsigned position = 0; position < LANDMARK_REACH; position++) {
            if (landmarks[i].positions >> position & 1 &&
                matches(code - position, landmarks[i].pattern)) {
                return landmarks[i].landmark;
            }
        }
    }
    return LANDMARK_NONE;
}

static bool takes_first_stack(const uint8_t *code)
{
    static const struct pattern starts[] = {
        PATTERN("\x31\xed"),         /* xor %ebp,%ebp */
        PATTERN("\x48\x31\xed"),     /* xor %rbp,%rbp */
        PATTERN("\x48\x89\xe7\xe8"), /* mov %rsp,%rdi; call */
    };
    if (matches(code, (struct pattern)PATTERN("\xf3\x0f\x1e\xfa"))) {
        code += 4;
    }
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (matches(code, starts[i])) {
            return true;
        }
    }
    return false;
}

struct rule x86_landmark_rule(struct code_window *code, uint64_t address)
{
    struct rule rule = {0};
    switch (find_landmark(code_at(code, address))) {
    case LANDMARK_SIGNAL_RETURN:
        rule.kind = RULE_SIGNAL;
        break;
    case LANDMARK_CLONE_RETURN:
        rule = x86_rule_of_size(REGISTER_STACK, ARCH_WORD);
        rule.kind = RULE_CLONE_RETURN;
        rule.kept = X86_PRESERVED;
        break;
    case LANDMARK_FIRST_RETURN:
        rule.kind = RULE_OUTERMOST;
        rule.at_start = !x86_follows_call(code, address);
        break;
    case LANDMARK_NONE:
        rule = x86_fiber_switch_rule(code, address);
        break;
    }
    return rule;
}

bool x86_in_process_entry(struct code_window *code, uint64_t entry, uint64_t address)
{
    return address >= entry && takes_first_stack(code_at(code, entry)) &&
           address < prologue_end_of_run(code, entry);
}

bool x86_follows_exit_jump_setup(struct code_window *code, uint64_t address)
{
    /* mov %reg,%fs:0x300 */
    static const struct pattern setup = PATTERN("\x64?\x89?\x25\0\x03\0\0");
    for (uint64_t back = 1; back <= START_FUNCTION_REACH && back <= address; back++) {
        if (matches(code_at(code, address - back), setup)) {
            return prologue_leads_to(code, address - back, address);
        }
    }
    return false;
}

uint64_t x86_result_receiver(struct code_window *code, uint64_t return_address)
{
    /* One instruction moves the result to the first argument's register. */
    uint64_t address = return_address + x86_decode(code_at(code, return_address)).length;
    struct instruction call = x86_decode(code_at(code, address));
    return call.effect == EFFECT_CALL ? address + call.length + (uint64_t)call.amount : 0;
}
