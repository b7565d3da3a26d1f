/* A small JVM is laid out in memory, with its tables, its code and a stack through every kind of
 * frame. The input picks a version and a processor, and then damages it: each ten bytes are a place
 * and a word. Whatever that does, walks end, and undamaged it gives the frames that it should. */
#include "collector/arch/aarch64/aarch64.h"
#include "collector/arch/x86_64/x86_64.h"
#include "collector/runtime/hotspot/java_frames.h"

#include <assert.h>
#include <stdlib.h>

/* Addresses. Each field has a word of its own, at its number, so every object is as large. */
enum {
    OBJECT = 1024,
    STATICS = 1 * OBJECT,
    HEAPS = 2 * OBJECT,
    METHOD = 3 * OBJECT, /* also its ConstMethod, pool and class */
    AFTER_METHOD = 4 * OBJECT,
    QUEUE = 5 * OBJECT,
    SEGMENT_MAP = 6 * OBJECT,
    REGISTERS = SEGMENT_MAP + 128,
    STACK = SEGMENT_MAP + 512,
    STACK_SIZE = 512,
    CODE_HEAP = 8 * OBJECT, /* of four blobs, each in a segment of its own */
    SEGMENT = 2 * OBJECT,
    COMPILED = CODE_HEAP + OBJECT,
    INTERPRETER = COMPILED + SEGMENT,
    STUB = INTERPRETER + SEGMENT,
    ADAPTER = STUB + SEGMENT,
    CODE = 640, /* from a blob */
    FIELD_ROWS = 16 * OBJECT,
    TYPE_ROWS = 20 * OBJECT,
    TEXTS = 21 * OBJECT,
    MEMORY_SIZE = 32 * OBJECT,
    ROW = 48,
    BLOCK = OBJECT,
    PATCH = 10,
};

struct made_jvm {
    uint8_t bytes[MEMORY_SIZE];
    uint64_t next_text;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static ssize_t read_made(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct made_jvm *made = context;
    if (address == 0 || address > MEMORY_SIZE || size > MEMORY_SIZE - address) {
        return 0;
    }
    memcpy(bytes, made->bytes + address, size);
    return (ssize_t)size;
}

static void put(struct made_jvm *made, uint64_t address, uint64_t word)
{
    memcpy(made->bytes + address, &word, sizeof word);
}

static uint64_t offset_of(enum vm_field field)
{
    switch (field) {
    case SYMBOL_LENGTH:
    case POINT_OFFSET:
        return 0;
    case SYMBOL_BODY:
    case POINT_SCOPE:
        return ARCH_WORD;
    case HEAP_SEGMENT_MAP: /* holds fields itself */
        return 256;
    default:
        return field * (size_t)ARCH_WORD;
    }
}

static void set(struct made_jvm *made, uint64_t object, enum vm_field field, uint64_t value)
{
    put(made, object + offset_of(field), value);
}

/* It follows its length, which makes the word before it a symbol. */
static uint64_t add_text(struct made_jvm *made, struct span text)
{
    uint64_t address = made->next_text + ARCH_WORD;
    put(made, made->next_text, text.length);
    memcpy(made->bytes + address, text.bytes, text.length);
    made->next_text = address + text.length + 1;
    return address;
}

static void add_tables(struct made_jvm *made, bool newest)
{
    uint64_t row = FIELD_ROWS;
    for (const struct vm_field_name *known = VM_FIELD_NAMES; known->name; known++) {
        enum vm_field field = known->field;
        if (!newest && (field == NMETHOD_IMMUTABLE_DATA || field == POOL_SOURCE_FILE)) {
            continue;
        }
        const char *colons = strrchr(known->name, ':') - 1;
        put(made, row, add_text(made, span_between(known->name, colons)));
        put(made, row + 8, add_text(made, span_of(colons + 2)));
        put(made, row + 16, add_text(made, span_of(field == POINT_SCOPE ? "int" : "address")));
        put(made, row + 24, field <= VM_FLAG_COUNT);
        put(made, row + 32, offset_of(field));
        put(made, row + 40, STATICS + offset_of(field));
        row += ROW;
    }
    for (size_t type = 0; type < VM_TYPES; type++) {
        put(made, TYPE_ROWS + type * ROW, add_text(made, span_of(VM_TYPE_NAMES[type])));
        put(made, TYPE_ROWS + type * ROW + 8, type == TYPE_POINT ? 16 : OBJECT);
    }
}

static void add_method(struct made_jvm *made)
{
    const enum vm_field to_itself[] = {METHOD_CONSTANT_PART, CONSTANT_PART_POOL, POOL_CLASS};
    for (size_t i = 0; i < COUNT_OF(to_itself); i++) {
        set(made, METHOD, to_itself[i], METHOD);
    }
    set(made, METHOD, CLASS_NAME, add_text(made, span_of("a/Shop$$Lambda$3+0x7f")) - ARCH_WORD);
    set(made, METHOD, CONSTANT_PART_NAME, 8);
    set(made, METHOD, POOL_LENGTH, 9);
    put(made, AFTER_METHOD + 8 * ARCH_WORD, add_text(made, span_of("find")) - ARCH_WORD);
    set(made, METHOD, CONSTANT_PART_CODE_SIZE, 8);
    set(made, METHOD, CONSTANT_PART_FLAGS, 1);
    set(made, METHOD, CONSTANT_PART_SIZE, OBJECT);
    put(made, AFTER_METHOD + 8, 7); /* the table of lines: all is on line 7 */
}

static void add_blob(struct made_jvm *made, uint64_t blob, const char *name, uint64_t frame_words)
{
    set(made, blob - BLOCK, BLOCK_USED, 1);
    set(made, blob, BLOB_NAME, add_text(made, span_of(name)));
    set(made, blob, BLOB_CODE, blob + CODE);
    set(made, blob, BLOB_DATA_OFFSET, OBJECT);
    set(made, blob, BLOB_FRAME_SIZE, frame_words);
}

/* Its one point is 8 bytes into its code, where the method is inlined into itself. */
static void add_compiled(struct made_jvm *made, bool newest)
{
    const uint64_t point = QUEUE + 256;
    const uint64_t scopes = point + 16;
    add_blob(made, COMPILED, "nmethod", 4);
    set(made, COMPILED, NMETHOD_METHOD, METHOD);
    set(made, point, POINT_OFFSET, 8);
    set(made, point, POINT_SCOPE, 4);
    put(made, scopes, UINT64_C(0x0001010101010000) + (newest ? UINT64_C(0x0101010101010101) : 0));
    set(made, COMPILED, NMETHOD_SCOPES, scopes);
    set(made, COMPILED, NMETHOD_SCOPES_OFFSET, scopes);
    set(made, COMPILED, NMETHOD_POINTS_OFFSET, newest ? point : point - COMPILED);
    set(made, COMPILED, NMETHOD_DEPENDENCIES_OFFSET, scopes - COMPILED);
    set(made, COMPILED, NMETHOD_METADATA_OFFSET, offset_of(NMETHOD_METHOD));
    set(made, COMPILED, BLOB_MUTABLE_DATA, COMPILED + offset_of(NMETHOD_METHOD));
}

static void add_code(struct made_jvm *made, bool newest)
{
    set(made, STATICS, VM_MAJOR_VERSION, newest ? NEWEST_JAVA : OLDEST_JAVA);
    set(made, STATICS, VM_CALL_STUB_RETURN, STUB + CODE + 8);
    set(made, STATICS, VM_CODE_HEAPS, HEAPS);
    set(made, STATICS, VM_JAVA_HEAP, QUEUE);
    set(made, STATICS, VM_INTERPRETER_CODE, QUEUE);
    set(made, HEAPS, ARRAY_LENGTH, 1);
    set(made, HEAPS, ARRAY_ITEMS, HEAPS);
    put(made, HEAPS, HEAPS + 256);
    set(made, HEAPS + 256 + offset_of(HEAP_MEMORY), SPACE_START, CODE_HEAP);
    set(made, HEAPS + 256 + offset_of(HEAP_MEMORY), SPACE_END, FIELD_ROWS);
    set(made, HEAPS + 256 + offset_of(HEAP_SEGMENT_MAP), SPACE_START, SEGMENT_MAP);
    set(made, HEAPS + 256, HEAP_SEGMENT_SHIFT, 11);
    add_compiled(made, newest);
    add_blob(made, INTERPRETER, "Interpreter", 0);
    add_blob(made, STUB, "StubRoutines", 0);
    add_blob(made, ADAPTER, "I2C/C2I adapters", 0);
    set(made, QUEUE, QUEUE_BUFFER, INTERPRETER + CODE);
    set(made, QUEUE, QUEUE_END, 256);
    set(made, INTERPRETER + CODE, CODELET_SIZE, 256);
    set(made, INTERPRETER + CODE, CODELET_DESCRIPTION,
        add_text(made, span_of("method entry point")));
}

/* Compiled code, called by the interpreter, called by the stub. */
static void add_stack(struct made_jvm *made)
{
    const uint64_t interpreted = STACK + 128;
    put(made, REGISTERS + REGISTER_INSTRUCTION * ARCH_WORD, COMPILED + CODE + 8);
    put(made, REGISTERS + REGISTER_STACK * ARCH_WORD, STACK);
    put(made, STACK + 16, interpreted);
    put(made, STACK + 24, INTERPRETER + CODE + 300);
    put(made, interpreted - 72, AFTER_METHOD);
    put(made, interpreted - 64, AFTER_METHOD);
    put(made, interpreted - 24, METHOD);
    put(made, interpreted, interpreted + 64);
    put(made, interpreted + 8, STUB + CODE + 8);
}

static void walk_stack(struct places *places, const struct made_jvm *made, struct call_chain *chain)
{
    const struct arch *arch = places->code.vm->target->arch;
    struct module code = {.kind = MODULE_ANONYMOUS};
    struct address_space space = {0};
    struct rule_cache rules = {.arch = arch};
    struct stack_copy stack = {.address = STACK, .bytes = made->bytes + STACK, .size = STACK_SIZE};
    struct walk walk = {.registers.known = arch_all_registers(arch)};
    memcpy(walk.registers.values, made->bytes + REGISTERS, sizeof walk.registers.values);
    chain->frames.count = 0;
    for (int depth = 0; depth < 8; depth++) {
        struct walk caller = {.at_call = true};
        struct guided_step step = {.space = &space,
                                   .rules = &rules,
                                   .stack = &stack,
                                   .walk = &walk,
                                   .code.module = &code,
                                   .chain = chain,
                                   .caller = &caller};
        chain->last_step = chain->frames.count;
        if (java_frames_step(places, &step) != GUIDE_STEPS) {
            break;
        }
        assert(caller.registers.values[REGISTER_STACK] - walk.registers.values[REGISTER_STACK] <=
               1 << 20);
        walk = caller;
    }
    rule_cache_release(&rules);
}

static void check(const struct runtime_frames *frames, const struct call_chain *chain, bool whole)
{
    assert(!whole || chain->frames.count == 4);
    for (size_t i = 0; i < chain->frames.count; i++) {
        uint32_t named = chain->frames.items[i].named;
        assert(!named || runtime_frames_get(frames, named).function.length > 0);
        if (whole && i < 3) {
            struct runtime_frame frame = runtime_frames_get(frames, named);
            assert(span_is(frame.function, "a.Shop$$Lambda.find") && frame.line == 7 &&
                   frame.inlined == (i == 0));
        }
    }
}

static void damage(struct made_jvm *made, const uint8_t *patches, size_t count)
{
    for (const uint8_t *patch = patches; patch < patches + count * PATCH; patch += PATCH) {
        size_t word = (patch[0] | (size_t)patch[1] << 8) % (TEXTS / ARCH_WORD);
        memcpy(made->bytes + word * ARCH_WORD, patch + 2, ARCH_WORD);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    struct made_jvm *made = memory_new(1, sizeof *made);
    made->next_text = TEXTS;
    add_tables(made, data[0] & 1);
    add_method(made);
    add_code(made, data[0] & 1);
    add_stack(made);
    size_t patches = (size - 1) / PATCH;
    damage(made, data + 1, patches / 2);

    struct runtime_frames frames = {0};
    struct runtime_notes notes = {0};
    struct runtime_target target = {.arch = data[0] & 2 ? &ARCH_AARCH64 : &ARCH_X86_64,
                                    .module = &(struct module){0},
                                    .memory = target_memory_new(read_made, made),
                                    .frames = &frames,
                                    .notes = &notes};
    struct vm vm = {.target = &target, .processor = jvm_processor_of(target.arch)};
    struct places places = {.code.vm = &vm, .methods.vm = &vm};
    struct call_chain chain = {0};
    bool known = vm_read_layout(&vm, &(struct vm_table){FIELD_ROWS, ROW, 0, 8, 16, 24, 32, 40, 0},
                                &(struct vm_table){.rows = TYPE_ROWS, .stride = ROW, .size = 8}) &&
                 places_open(&places);
    assert(known || patches > 1);
    /* The rest of the damage comes between two samples, as when code is replaced. */
    for (uint64_t batch = 1; known && batch <= 2; batch++) {
        target_memory_begin(target.memory, batch);
        walk_stack(&places, made, &chain);
        check(&frames, &chain, patches == 0);
        damage(made, data + 1 + patches / 2 * PATCH, patches - patches / 2);
    }
    free(chain.frames.items);
    places_release(&places);
    target_memory_free(target.memory);
    runtime_notes_release(&notes);
    runtime_frames_release(&frames);
    free(made);
    return 0;
}
