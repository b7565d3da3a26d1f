#include "collector/unwind/code.h"

#include <string.h>

enum {
    PAGE = 4096
};

/* In two parts where the window crosses a page, since either may be missing. */
static void fill(struct code *code)
{
    memset(code->bytes, 0, sizeof code->bytes);
    size_t first = PAGE - code->start % PAGE;
    if (first >= CODE_WINDOW) {
        module_read(code->module, code->start, code->bytes, CODE_WINDOW);
        return;
    }
    module_read(code->module, code->start, code->bytes, first);
    module_read(code->module, code->start + first, code->bytes + first, CODE_WINDOW - first);
}

const uint8_t *code_at(struct code *code, uint64_t address)
{
    uint64_t offset = address - code->start;
    if (!code->filled || offset < CODE_MARGIN || offset > CODE_WINDOW - CODE_MARGIN) {
        offset = CODE_WINDOW / 4;
        code->start = address - offset;
        code->filled = true;
        fill(code);
    }
    return code->bytes + offset;
}

uint64_t code_direct_callee(struct code *code, uint64_t return_address)
{
    struct instruction call = arch_decode(code_at(code, return_address - ARCH_DIRECT_CALL_LENGTH));
    bool direct =
        call.effect == EFFECT_CALL && call.length == ARCH_DIRECT_CALL_LENGTH && call.amount != 0;
    return direct ? return_address + (uint64_t)call.amount : 0;
}
