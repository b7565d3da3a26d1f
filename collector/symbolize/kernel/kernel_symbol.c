#include "collector/symbolize/kernel/kernel_symbol.h"

#include "model/base/span.h"
#include "model/name.h"

#define KERNEL_MODULE "[kernel]"

enum {
    BPF_TAG_DIGITS = 16,
};

bool kernel_symbol_is_padding(const char *name)
{
    return name[0] == '_' && (strncmp(name, "__pfx_", 6) == 0 || strncmp(name, "__cfi_", 6) == 0);
}

/* The linker's marks share an address with the first function of their section, and a system call
 * without arguments is one function for 32-bit and 64-bit callers. */
bool kernel_symbol_is_weak_alias(const char *name)
{
    static const char *const MARK_ENDINGS[] = {"_text_start", "_text_end", "_thunk_start",
                                               "_thunk_end"};
    struct span whole = span_of(name);
    for (size_t i = 0; name[0] == '_' && i < COUNT_OF(MARK_ENDINGS); i++) {
        if (span_ends(whole, MARK_ENDINGS[i])) {
            return true;
        }
    }
    return span_is(whole, "_text") || span_is(whole, "_stext") || span_is(whole, "_etext") ||
           span_starts(whole, "__ia32_sys_");
}

static bool is_bpf_code(struct span name)
{
    if (span_drop_prefix(&name, "bpf_prog_")) {
        return span_take(&name, is_hex_digit).length == BPF_TAG_DIGITS;
    }
    return span_drop_prefix(&name, "bpf_trampoline_") && span_take(&name, is_digit).length > 0;
}

bool kernel_symbol_is_in_image(const struct profile *profile, const struct frame *frame)
{
    return strcmp(profile_string(profile, frame->module), KERNEL_MODULE) == 0 &&
           !span_starts(span_of(profile_string(profile, frame->name)), "bpf_");
}

struct frame kernel_symbol_frame(struct profile *profile, const char *name, const char *module)
{
    /* Early boot code knows some functions by a prefixed alias, and the array of retpolines begins
     * with that of one register. */
    struct span symbol = span_of(name);
    span_drop_prefix(&symbol, "__pi_");
    if (span_is(symbol, "__x86_indirect_thunk_array")) {
        symbol = span_of("__x86_indirect_thunk_rax");
    }
    if (!module) {
        module = is_bpf_code(symbol) ? "[bpf]" : KERNEL_MODULE;
    }
    struct text shown = {0};
    name_from_symbol(&shown, symbol.bytes, symbol.length);
    struct frame frame = {.name = profile_intern_string(profile, text_string(&shown)),
                          .module = profile_intern_string(profile, module),
                          .kind = FRAME_KERNEL};
    text_release(&shown);
    return frame;
}
