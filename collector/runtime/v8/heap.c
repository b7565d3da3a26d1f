#include "collector/runtime/v8/heap.h"

enum {
    WEAK_BIT = 2
};

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
    return v8_is_object(object) ? target_word(heap->memory, v8_address(object, offset)) : 0;
}

int32_t v8_type(const struct v8_heap *heap, uint64_t object)
{
    /* An object starts with its map. A map's map is the one object that is its own map. */
    uint64_t map = v8_field(heap, object, 0);
    uint64_t root = v8_field(heap, map, 0);
    uint16_t type = 0;
    if (root == 0 || v8_field(heap, root, 0) != root ||
        !target_read(heap->memory, v8_address(map, heap->layout.map_type), &type, sizeof type)) {
        return V8_NO_TYPE;
    }
    return type;
}

uint64_t v8_as(const struct v8_heap *heap, uint64_t object, int32_t type)
{
    return v8_type(heap, object) == type ? object : 0;
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int32_t index)
{
    uint64_t length = v8_field(heap, array, heap->layout.array_length);
    if (!v8_is_integer(length) || index < 0 || index >= v8_integer(length)) {
        return 0;
    }
    return v8_field(heap, array, heap->layout.array_data + (int64_t)index * V8_WORD) &
           ~(uint64_t)WEAK_BIT;
}

bool v8_read_bytes(const struct v8_heap *heap, uint64_t array, struct v8_bytes *copy)
{
    const struct v8_layout *layout = &heap->layout;
    int32_t type = v8_type(heap, array);
    bool bytecode = type == layout->bytecode_type;
    uint32_t length = (uint32_t)v8_integer(v8_field(heap, array, layout->array_length));
    copy->bytes.count = 0;
    if ((!bytecode && type != layout->byte_array_type && type != layout->trusted_byte_array_type) ||
        length > TARGET_READ_LIMIT) {
        return false;
    }
    ARRAY_RESERVE(copy->bytes, length);
    uint64_t start = v8_address(array, bytecode ? layout->bytecode_data : layout->array_data);
    if (!target_read(heap->memory, start, copy->bytes.items, length)) {
        return false;
    }
    copy->bytes.count = length;
    return true;
}
