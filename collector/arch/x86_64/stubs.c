#include "collector/arch/x86_64/stubs.h"

#include "model/base/memory.h"

/* Stubs, by the bytes before their 32-bit operand and after it. */
static const struct stub_form {
    size_t size;
    const char *before;
    const char *after;
    bool numbered; /* the operand is the number of a relocation, not the distance to its slot */
} STUB_FORMS[] = {
    {8, "\xff\x25", "\x66\x90", false},              /* jmp; nop */
    {16, "\xff\x25", "", false},                     /* jmp; push; jmp */
    {16, "\xf3\x0f\x1e\xfa\xff\x25", "", false},     /* endbr64; jmp */
    {16, "\xf3\x0f\x1e\xfa\xf2\xff\x25", "", false}, /* endbr64; bnd jmp */
    {16, "\xf3\x0f\x1e\xfa\x68", "", true},          /* endbr64; push */
    {16, "\xf3\x0f\x1e\xfa\x41\xbb", "", true},      /* endbr64; mov to r11d */
};

bool x86_read_plt_stub(struct bytes section, uint64_t base, uint64_t offset, struct plt_stub *stub)
{
    for (const struct stub_form *form = STUB_FORMS; form < STUB_FORMS + COUNT_OF(STUB_FORMS);
         form++) {
        uint64_t start = offset - offset % form->size;
        uint64_t operand_at = start + strlen(form->before);
        int32_t operand = 0;
        uint64_t operand_end = operand_at + sizeof operand;
        if (start + form->size > section.size ||
            memcmp(section.start + start, form->before, strlen(form->before)) != 0 ||
            memcmp(section.start + operand_end, form->after, strlen(form->after)) != 0) {
            continue;
        }
        memcpy(&operand, section.start + operand_at, sizeof operand);
        uint64_t slot = base + operand_end + (uint64_t)(int64_t)operand;
        *stub = (struct plt_stub){.numbered = form->numbered, .number = operand, .slot = slot};
        return true;
    }
    return false;
}

bool x86_is_jump_to(struct bytes code, uint64_t distance)
{
    size_t at = code.size >= 4 && memcmp(code.start, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    int32_t far = 0;
    if (code.size >= at + 5 && code.start[at] == 0xe9) {
        memcpy(&far, code.start + at + 1, sizeof far);
        return at + 5 + (uint64_t)far == distance;
    }
    return code.size >= at + 2 && code.start[at] == 0xeb &&
           at + 2 + (uint64_t)(int8_t)code.start[at + 1] == distance;
}
