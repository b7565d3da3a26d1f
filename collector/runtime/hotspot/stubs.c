#include "collector/runtime/hotspot/stubs.h"

#include "collector/elf/exports.h"

enum {
    CODELET_LIMIT = 1024,
    STUB_LIMIT = 2048,
    NAME_LIMIT = 128,
};

/* The JVM's StubCodeDesc, which its tables leave out. */
struct stub_description {
    uint64_t next, group, name, start, end;
};

static enum codelet_kind kind_of_codelet(const struct vm *vm, uint64_t codelet)
{
    struct text text = {0};
    target_string(vm->target->memory, vm_get(vm, codelet, CODELET_DESCRIPTION), NAME_LIMIT, &text);
    struct span description = span_of(text_string(&text));
    bool returns = span_ends(description, "return") || span_starts(description, "return_");
    enum codelet_kind kind = span_starts(description, "method entry point") ? CODELET_ENTRY
                             : returns                                      ? CODELET_RETURN
                                                                            : CODELET_OTHER;
    text_release(&text);
    return kind;
}

enum codelet_kind stubs_codelet_at(const struct vm *vm, uint64_t address)
{
    uint64_t queue = vm_get(vm, 0, VM_INTERPRETER_CODE);
    uint64_t codelet = vm_get(vm, queue, QUEUE_BUFFER);
    uint64_t end = codelet + vm_get(vm, queue, QUEUE_END);
    for (int i = 0; i < CODELET_LIMIT && codelet <= address && codelet < end; i++) {
        uint64_t size = vm_get(vm, codelet, CODELET_SIZE);
        if (address - codelet < size) {
            return kind_of_codelet(vm, codelet);
        }
        codelet += size;
    }
    return CODELET_OTHER;
}

uint64_t stubs_find_list(const struct vm *vm)
{
    uint64_t address = exports_find_any(vm->target->module, "_ZN12StubCodeDesc5_listE").address;
    return address ? address + vm->target->bias : 0;
}

uint32_t stubs_frame_at(const struct vm *vm, uint64_t list, uint64_t address)
{
    struct target_memory *memory = vm->target->memory;
    struct stub_description stub = {.next = list ? target_word(memory, list) : 0};
    struct text name = {0};
    uint32_t frame = 0;
    for (int i = 0; i < STUB_LIMIT && stub.next && !frame; i++) {
        target_read(memory, stub.next, &stub, sizeof stub);
        if (address >= stub.start && address < stub.end &&
            target_string(memory, stub.name, NAME_LIMIT, &name) && name.length > 0) {
            /* All but one of them do a method's work, as a compiler's intrinsics. */
            bool is_glue = strcmp(name.bytes, "call_stub") == 0;
            frame = runtime_frames_add(
                vm->target->frames,
                (struct runtime_frame){.function = span_of(name.bytes),
                                       .kind = is_glue ? FRAME_INTERPRETER : FRAME_JAVA});
        }
    }
    text_release(&name);
    return frame;
}
