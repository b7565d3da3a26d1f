/* A node process that exists only as bytes, for the unit tests and the fuzzer. It is sampled in
 * optimised code, where `inner` is inlined into `outer`. That was called by baseline code, and that
 * by the interpreter. */
#pragma once

#include "collector/arch/supported/supported.h"
#include "collector/runtime/v8/step.h"
#include "collector/unwind/unwinder.h"

#include <stdlib.h>

/* Addresses, which are also offsets in the bytes. */
enum {
    MADE_STACK = 0x100,
    MADE_OBJECTS = 0x200,
    MADE_CODE = 0x1000,
    MADE_BUILTINS = 0x1400,
    MADE_SIZE = 0x1800,
    MADE_REGISTERS = 0, /* the sampled ones, by our numbers */
};

static const char MADE_SOURCE[] = "inner()\nouter()\r\nbaseline()\ninterpreted()";

struct made_v8 {
    uint8_t bytes[MADE_SIZE];
    uint64_t used;
    uint64_t maps[16]; /* by type */
    uint64_t script;
    uint64_t holder;       /* of the optimised code */
    uint64_t optimisation; /* the address of its number */
    uint64_t positions;    /* its table */
    uint64_t inner_name;
    bool gone;
    uint64_t batch;
    struct module file;
    struct module anonymous;
    struct address_space space;
    struct runtime_frames frames;
    struct runtime_notes notes;
    struct runtime_target target;
    struct v8_reader *reader;
    struct unwinder *unwinder;
    const struct rule *leaf_rule; /* NULL for none */
    struct call_chain chain;
};

/* Those below MADE_MAP are strings. */
enum made_type {
    MADE_WIDE_STRING = 0,
    MADE_CONS = 1,
    MADE_SLICED = 3,
    MADE_STRING = 4,
    MADE_MAP = 6,
    MADE_ARRAY,
    MADE_BYTES,
    MADE_BYTECODE,
    MADE_CODE_OBJECT,
    MADE_INSTRUCTIONS,
    MADE_SCOPE,
    MADE_SCRIPT,
    MADE_FUNCTION,
    MADE_OTHER,
};

static struct v8_layout made_layout(const struct v8_version *version)
{
    /* clang-format off */
    struct v8_layout layout = {
        .version = *version, .map_type = 12, .array_length = 8, .array_data = 16,
        .bytecode_data = 40, .closure_function = 8, .function_name = 16, .function_script = 24,
        .function_flags = 32, .scope_local_count_index = 2,
        .scope_first_local_index = version->major > 12 ? 5 : 3, .script_source = 8,
        .script_name = 16, .first_non_string_type = MADE_MAP, .string_length = 12,
        .string_characters = 16, .string_representation_mask = 3, .one_byte_tag = 4,
        .cons_tag = MADE_CONS, .cons_first = 16, .cons_second = 24, .sliced_tag = MADE_SLICED,
        .sliced_parent = 16, .sliced_offset = 24, .thin_tag = -1, .external_tag = 2,
        .external_resource = 16, .byte_array_type = MADE_BYTES,
        .trusted_byte_array_type = MADE_BYTES, .bytecode_type = MADE_BYTECODE,
        .code_type = MADE_CODE_OBJECT,
        .instructions_type = version->split_code ? MADE_INSTRUCTIONS : MADE_CODE_OBJECT,
        .debug_info_type = MADE_OTHER, .interpreter_data_type = MADE_OTHER,
        .scope_type = MADE_SCOPE, .script_type = MADE_SCRIPT, .function_type = MADE_FUNCTION,
        .code_kind_mask = 15, .baseline_kind = 10, .frame_marker = -8, .frame_closure = -16,
        .frame_bytecode = -32, .frame_bytecode_offset = -40, .entry_frame = 1,
        .construct_entry_frame = 2, .wasm_frame = 4, .bytecode_count = 8,
    };
    /* clang-format on */
    layout.version.code_start = version->split_code ? version->code_start : 64;
    memset(layout.bytecode_sizes, 2, sizeof layout.bytecode_sizes);
    return layout;
}

static void made_put(struct made_v8 *made, uint64_t address, uint64_t word)
{
    memcpy(made->bytes + address, &word, sizeof word);
}

static void made_set(struct made_v8 *made, uint64_t object, int32_t offset, uint64_t word)
{
    made_put(made, v8_address(object, offset), word);
}

static uint64_t made_integer(uint64_t number)
{
    return number << 32;
}

static uint64_t made_object(struct made_v8 *made, enum made_type type, size_t size)
{
    uint64_t object = made->used + V8_OBJECT_TAG;
    made->used += (size + V8_WORD - 1) / V8_WORD * V8_WORD;
    made_set(made, object, 0, made->maps[type]);
    return object;
}

/* A string has its length where an array has. */
static uint64_t made_array(struct made_v8 *made, enum made_type type, const void *items,
                           size_t count, size_t size)
{
    size_t header = type == MADE_BYTECODE ? 40 : 16;
    uint64_t array = made_object(made, type, header + count * size);
    made_set(made, array, 8, made_integer(count));
    memcpy(made->bytes + array - V8_OBJECT_TAG + header, items, count * size);
    return array;
}

static uint64_t made_string(struct made_v8 *made, const char *text)
{
    return made_array(made, MADE_STRING, text, strlen(text), 1);
}

/* Of the name in the source, packed as V8 does. */
static uint64_t made_position(const char *name, uint64_t inlining)
{
    return (uint64_t)(strstr(MADE_SOURCE, name) - MADE_SOURCE + 1) << 1 | inlining << 31;
}

/* One entry, at code offset 0. */
static uint64_t made_positions(struct made_v8 *made, uint64_t position)
{
    uint8_t table[16] = {(uint8_t)(1 << made->reader->heap.layout.version.position_flag_bits)};
    size_t size = 1;
    for (uint64_t rest = position << 1; rest > 0; rest >>= 7) {
        table[size++] = (uint8_t)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
    }
    return made_array(made, MADE_BYTES, table, size, 1);
}

struct made_function {
    uint64_t name;
    uint64_t function;
    uint64_t closure;
    uint64_t bytecode;
};

static struct made_function made_function(struct made_v8 *made, const char *name)
{
    const struct v8_layout *layout = &made->reader->heap.layout;
    struct made_function new = {
        .name = made_string(made, name),
        .function = made_object(made, MADE_FUNCTION, 40),
        .closure = made_object(made, MADE_OTHER, 16),
        .bytecode = made_array(made, MADE_BYTECODE, "\5\0\0\5\0\0\5\0", 8, 1),
    };
    uint64_t scope = made_object(made, MADE_SCOPE, 72);
    made_set(made, scope, V8_WORD * (1 + layout->scope_first_local_index), new.name);
    made_set(made, new.function, 8, new.bytecode);
    made_set(made, new.function, layout->function_name, scope);
    made_set(made, new.function, layout->function_script, made->script);
    made_set(made, new.function, layout->function_flags, made_integer(new.function));
    made_set(made, new.closure, layout->closure_function, new.function);
    made_set(made, new.bytecode, layout->version.bytecode_positions,
             made_positions(made, made_position(name, 0)));
    return new;
}

/* Returns where its 64 bytes of instructions start. */
static uint64_t made_code(struct made_v8 *made, uint64_t address, uint32_t kind, uint64_t data,
                          uint64_t positions)
{
    const struct v8_version *version = &made->reader->heap.layout.version;
    uint64_t holder = address + V8_OBJECT_TAG;
    uint64_t code = version->split_code ? made_object(made, MADE_CODE_OBJECT, 64) : holder;
    made_set(made, holder, 0, made->maps[made->reader->heap.layout.instructions_type]);
    if (version->split_code) {
        made_set(made, holder, 8, code);
        made_set(made, code, version->code_start, address + 64);
    }
    made_set(made, code, version->code_data, data);
    made_set(made, code, version->code_positions, positions);
    memcpy(made->bytes + v8_address(code, version->code_size), &(uint32_t){64}, sizeof kind);
    memcpy(made->bytes + v8_address(code, version->code_flags), &kind, sizeof kind);
    made->bytes[address + 64 + 11] = 0xe8; /* a call, which returns to offset 16 */
    return address + 64;
}

static uint64_t made_optimised_code(struct made_v8 *made, uint64_t outer, uint64_t inner)
{
    const struct v8_version *version = &made->reader->heap.layout.version;
    uint64_t inlining[] = {made_position("outer", 0), 0};
    uint64_t literals[] = {inner, outer};
    /* For when the table is emptied: a record of both frames, and its exit, at offset 26. */
    uint64_t data[15] = {made_array(made, MADE_BYTES, "\16\0\4\4\1\0\2\0\0\1\0\0\0\0", 14, 1),
                         [9] = made_integer(26), [14] = made_integer(26)};
    memcpy(made->bytes + MADE_CODE + 64 + 8, (uint8_t[]){0xeb, 16}, 2); /* a jump there */
    data[version->literals_index] = made_array(made, MADE_ARRAY, literals, 2, V8_WORD);
    data[version->function_index] = outer;
    data[version->inlinings_index] = made_array(made, MADE_BYTES, inlining, sizeof inlining, 1);
    uint64_t array = made_array(made, MADE_ARRAY, data, COUNT_OF(data), V8_WORD);
    made->optimisation = v8_address(array, 16 + V8_WORD * (version->function_index - 1));
    made->holder = MADE_CODE + V8_OBJECT_TAG;
    made->positions = made_positions(made, made_position("inner", 1));
    return made_code(made, MADE_CODE, 11, array, made->positions);
}

/* Each frame takes 64 bytes, of which the last 16 are its record. Returns its frame pointer. */
static uint64_t made_frame(struct made_v8 *made, uint64_t depth, struct made_function function,
                           uint64_t return_address)
{
    uint64_t pointer = MADE_STACK + 64 * depth + 48;
    made_put(made, pointer - 40, made_integer(39));
    made_put(made, pointer - 32, function.bytecode);
    made_put(made, pointer - 16, function.closure);
    made_put(made, pointer - 8, made->script); /* any object will do for a context */
    made_put(made, pointer, pointer + 64);
    made_put(made, pointer + 8, return_address);
    return pointer;
}

static void made_fill(struct made_v8 *made)
{
    made->used = MADE_OBJECTS;
    made->maps[MADE_MAP] = MADE_OBJECTS + V8_OBJECT_TAG;
    for (size_t i = 0; i < COUNT_OF(made->maps); i++) {
        size_t type = (i + MADE_MAP) % COUNT_OF(made->maps);
        made->maps[type] = made_object(made, MADE_MAP, 16);
        made_set(made, made->maps[type], 8, made_integer(type));
    }
    made->script = made_object(made, MADE_SCRIPT, 72);
    made_set(made, made->script, 8, made_string(made, MADE_SOURCE));
    made_set(made, made->script, 16, made_string(made, "file:///made.js"));
    struct made_function inner = made_function(made, "inner");
    struct made_function outer = made_function(made, "outer");
    struct made_function baseline = made_function(made, "baseline");
    made->inner_name = inner.name;
    uint64_t optimised_start = made_optimised_code(made, outer.function, inner.function);
    uint64_t baseline_start = made_code(made, MADE_CODE + 128, 10, baseline.bytecode,
                                        made_array(made, MADE_BYTES, "\4\4\20", 3, 1));
    made_put(made, MADE_REGISTERS + V8_WORD * REGISTER_INSTRUCTION, optimised_start + 8);
    made_put(made, MADE_REGISTERS + V8_WORD * REGISTER_STACK, MADE_STACK);
    made_put(made, MADE_REGISTERS + V8_WORD * REGISTER_FRAME,
             made_frame(made, 0, outer, baseline_start + 16));
    made_frame(made, 1, baseline, MADE_BUILTINS + 0x200);
    made_frame(made, 2, made_function(made, "interpreted"), 0);
}

static ssize_t made_read(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct made_v8 *made = context;
    if (made->gone || address > MADE_SIZE || size > MADE_SIZE - address) {
        return made->gone ? -1 : 0;
    }
    memcpy(bytes, made->bytes + address, size);
    return (ssize_t)size;
}

static struct made_v8 *made_v8_new(const struct v8_version *version, const char *processor)
{
    struct made_v8 *made = memory_new(1, sizeof *made);
    struct error err;
    struct v8_layout layout = made_layout(version);
    struct v8_builtins builtins = {.start = 0x10000,
                                   .end = 0x10400,
                                   .block = 0x10000,
                                   .fingerprint = hash_bytes(made->bytes, 256)};
    made->anonymous = (struct module){.id = 1, .kind = MODULE_ANONYMOUS};
    made->anonymous.process = &made->anonymous;
    address_space_map(&made->space,
                      (struct mapping){MADE_CODE, MADE_CODE + 256, 0, &made->anonymous});
    address_space_map(&made->space,
                      (struct mapping){MADE_BUILTINS, MADE_SIZE, 0, &made->anonymous});
    made->target = (struct runtime_target){.arch = arch_named(processor),
                                           .module = &made->file,
                                           .memory = target_memory_new(made_read, made),
                                           .frames = &made->frames,
                                           .notes = &made->notes};
    made->reader = v8_reader_new(&made->target, &layout, &builtins);
    made->unwinder = unwinder_new(made->target.arch, &err);
    made_fill(made);
    return made;
}

static enum guide_answer made_step(void *context, struct guided_step *step)
{
    struct made_v8 *made = context;
    struct rule *rule = (struct rule *)guided_step_rule(step);
    if (rule && !step->walk->at_call && made->leaf_rule) {
        *rule = *made->leaf_rule;
    }
    return v8_step(made->reader, step);
}

/* Takes the sample, in a batch of its own, and leaves its frames in `chain`. */
static enum unwind_end made_v8_sample(struct made_v8 *made)
{
    struct walk walk = {.registers.known = arch_all_registers(made->target.arch)};
    memcpy(walk.registers.values, made->bytes + MADE_REGISTERS, MADE_STACK - MADE_REGISTERS);
    struct stack_copy stack = {.address = MADE_STACK,
                               .bytes = made->bytes + MADE_STACK,
                               .size = MADE_OBJECTS - MADE_STACK,
                               .guide = {made_step, made}};
    made->chain.frames.count = 0;
    target_memory_begin(made->target.memory, ++made->batch);
    return unwinder_walk(made->unwinder, &made->space, &stack, &walk, &made->chain);
}

static void made_v8_free(struct made_v8 *made)
{
    v8_reader_free(made->reader);
    unwinder_free(made->unwinder);
    target_memory_free(made->target.memory);
    address_space_release(&made->space);
    runtime_frames_release(&made->frames);
    runtime_notes_release(&made->notes);
    free(made->chain.frames.items);
    free(made);
}
