#include "collector/runtime/flow.h"

#include "collector/arch/aarch64/instruction.h"
#include "collector/arch/x86_64/instruction.h"

enum {
    X86_DIRECT_CALL = 0xe8
};

struct flow flow_of_x86_64(const uint8_t *code)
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

struct flow flow_of_aarch64(const uint8_t *code)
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
