#include "collector/elf/code_window.h"

#include <string.h>

enum {
    PAGE = 4096,
    SEGMENT_ALIGNMENT = 4, /* lld starts code in the middle of a page */
};

/* The window can begin before the code and end after it, so unreadable parts are skipped. */
static void fill(struct code_window *code)
{
    memset(code->bytes, 0, sizeof code->bytes);
    size_t unit = module_is_anonymous(code->module) ? PAGE : SEGMENT_ALIGNMENT;
    for (size_t at = 0; at < CODE_WINDOW;) {
        uint64_t address = code->start + at;
        size_t count = module_read(code->module, address, code->bytes + at, CODE_WINDOW - at);
        at += count > 0 ? count : unit - address % unit;
    }
}

const uint8_t *code_at(struct code_window *code, uint64_t address)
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
