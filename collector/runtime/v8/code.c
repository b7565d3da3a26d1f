#include "collector/runtime/v8/code.h"

#include "model/base/hash_index.h"

enum {
    INSTRUCTIONS_CODE = 8, /* the field of an InstructionStream that leads to its Code */
    WRAPPED_FUNCTION = 8,  /* from V8 13, deoptimisation data holds its function in a wrapper */
    HOLDER_ALIGNMENT = 16,
    SEARCH_STEP = 1024,
    LARGEST_CODE = 1 << 20,
};

static enum v8_code_kind kind_of(const struct v8_heap *heap, uint64_t code)
{
    const struct v8_layout *layout = &heap->layout;
    int32_t kind =
        (int32_t)v8_field(heap, code, layout->version.code_flags) & layout->code_kind_mask;
    if (kind >= layout->baseline_kind) {
        return kind == layout->baseline_kind ? V8_CODE_BASELINE : V8_CODE_OPTIMISED;
    }
    return kind == layout->version.regexp_kind ? V8_CODE_REGEXP : V8_CODE_STUB;
}

struct v8_code v8_code_in(const struct v8_heap *heap, uint64_t holder, uint64_t address)
{
    const struct v8_version *version = &heap->layout.version;
    uint64_t code = v8_as(heap, holder, heap->layout.instructions_type);
    uint64_t start = v8_address(holder, version->code_start);
    if (version->split_code) {
        code = v8_as(heap, v8_field(heap, code, INSTRUCTIONS_CODE), heap->layout.code_type);
        start = v8_field(heap, code, version->code_start);
    }
    uint32_t size = (uint32_t)v8_field(heap, code, version->code_size);
    if (code == 0 || start < holder || address - start >= size) {
        return (struct v8_code){0};
    }
    return (struct v8_code){
        .kind = kind_of(heap, code),
        .holder = holder,
        .object = code,
        .start = start,
        .size = size,
    };
}

struct v8_code v8_code_find(const struct v8_heap *heap, uint64_t address)
{
    uint64_t words[SEARCH_STEP / V8_WORD];
    uint64_t block = address - address % SEARCH_STEP;
    for (; address - block < LARGEST_CODE && target_read(heap->memory, block, words, sizeof words);
         block -= SEARCH_STEP) {
        for (int offset = SEARCH_STEP - HOLDER_ALIGNMENT; offset >= 0; offset -= HOLDER_ALIGNMENT) {
            uint64_t map = words[offset / V8_WORD];
            uint64_t holder = block + (uint64_t)offset + V8_OBJECT_TAG;
            if (holder <= address && v8_is_object(map) && map >> 48 == 0 &&
                v8_as(heap, holder, heap->layout.instructions_type)) {
                return v8_code_in(heap, holder, address);
            }
        }
    }
    return (struct v8_code){0};
}

uint64_t v8_code_identity(const struct v8_heap *heap, struct v8_code code)
{
    const struct v8_version *version = &heap->layout.version;
    if (code.kind != V8_CODE_OPTIMISED) {
        return code.kind == V8_CODE_NONE ? 0 : hash_pair(code.start, code.size) | 1;
    }
    /* Just before the function is the number of the compilation. */
    uint64_t data = v8_field(heap, code.object, version->code_data);
    uint64_t number = v8_element(heap, data, version->function_index - 1);
    return v8_element(heap, data, version->function_index) ? hash_pair(number, code.size) | 1 : 0;
}

uint64_t v8_optimised_function(const struct v8_heap *heap, struct v8_code code)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t data = v8_field(heap, code.object, layout->version.code_data);
    uint64_t function = v8_element(heap, data, layout->version.function_index);
    if (v8_type(heap, function) != layout->function_type) {
        function = v8_field(heap, function, WRAPPED_FUNCTION);
    }
    return v8_as(heap, function, layout->function_type);
}
