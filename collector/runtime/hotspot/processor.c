#include "collector/runtime/hotspot/processor.h"

#include "collector/arch/aarch64/instruction.h"
#include "collector/arch/x86_64/instruction.h"
#include "model/base/memory.h"

enum {
    RAX = 0,
    RBX = 3,
    RSP = 7,
    R13 = 13,
    X86_DIRECT_CALL = 0xe8,

    X9 = 9,
    X12 = 12,
    X13 = 13,
    X19 = 19,
    X20 = 20,
    X22 = 22,
    AARCH64_SP = 31,
};

static struct flow decode_x86_64(const uint8_t *code)
{
    struct instruction instruction = x86_decode(code);
    struct flow flow = {.length = instruction.length};
    int32_t to_callee = 0;
    switch (instruction.effect) {
    case EFFECT_CALL:
        memcpy(&to_callee, code + 1, sizeof to_callee);
        flow.kind = FLOW_CALL;
        flow.distance = *code == X86_DIRECT_CALL ? (int64_t)to_callee + flow.length : 0;
        break;
    case EFFECT_JUMP:
    case EFFECT_BRANCH:
        flow.kind = instruction.effect == EFFECT_JUMP ? FLOW_JUMP : FLOW_BRANCH;
        flow.distance = instruction.amount + flow.length;
        break;
    case EFFECT_RETURN:
        flow.kind = FLOW_RETURN;
        break;
    case EFFECT_COMPUTED_JUMP:
    case EFFECT_STOP:
        flow.kind = FLOW_ENDS;
        break;
    default:
        break;
    }
    return flow;
}

static struct flow decode_aarch64(const uint8_t *code)
{
    static const enum flow_kind KINDS[] = {
        [A64_BRANCH] = FLOW_BRANCH,      [A64_CALL] = FLOW_CALL,     [A64_JUMP] = FLOW_JUMP,
        [A64_COMPUTED_JUMP] = FLOW_ENDS, [A64_RETURN] = FLOW_RETURN, [A64_STOP] = FLOW_ENDS,
    };
    uint32_t word = 0;
    memcpy(&word, code, sizeof word);
    struct a64_instruction instruction = a64_decode(word);
    return (struct flow){KINDS[instruction.effect], sizeof word, instruction.amount};
}

static const struct jvm_processor PROCESSORS[] = {
    {
        .elf_machine = EM_X86_64,
        .decode = decode_x86_64,
        .method_register = RBX,
        .bytecode_register = R13,
        .bytecode_slot = -8,
        .unfinished_words = 8,
        .entering = {{ON_STACK, R13}, {RAX, R13}},
        .leaving = {{ON_STACK, RBX}, {R13, RBX}, {R13, RSP}},
    },
    {
        .elf_machine = EM_AARCH64,
        .decode = decode_aarch64,
        .method_register = X12,
        .bytecode_register = X22,
        .bytecode_slot = -9,
        .unfinished_words = 10,
        /* Which of the two holds the caller's stack pointer depends on the version. */
        .entering = {{ON_STACK, X13}, {ON_STACK, X19}},
        .leaving = {{ON_STACK, X9}, {ON_STACK, X20}, {ON_STACK, AARCH64_SP}},
    },
};

const struct jvm_processor *jvm_processor_of(const struct arch *arch)
{
    for (size_t i = 0; i < COUNT_OF(PROCESSORS); i++) {
        if (PROCESSORS[i].elf_machine == arch->elf_machine) {
            return &PROCESSORS[i];
        }
    }
    return NULL;
}
