#include "collector/runtime/v8/occupants.h"

#include "collector/runtime/v8/function.h"

#include <stdlib.h>

enum {
    CODE_ALIGNMENT = 32, /* so that many bytes never hold the instructions of two */
    LATELY = 50,         /* batches, which is about a second */
};

enum occupant_kind {
    OCCUPANT_CODE,
    OCCUPANT_BYTECODE,
};

static struct v8_occupant *occupant_at(struct v8_occupants *occupants, uint64_t address,
                                       enum occupant_kind kind)
{
    uint32_t id = pair_set_add(&occupants->keys, address, kind);
    if (id == occupants->occupants.count) {
        ARRAY_PUSH(occupants->occupants, (struct v8_occupant){0});
    }
    return &occupants->occupants.items[id];
}

static bool was_lately(uint64_t then, uint64_t now)
{
    return then != 0 && now - then <= LATELY;
}

/* `identity` is 0 if nothing is there. */
static void note_reading(struct v8_occupant *occupant, uint64_t identity, uint64_t batch)
{
    bool was_held = was_lately(occupant->seen, batch);
    occupant->checked = batch;
    occupant->is_present = identity != 0;
    if (identity == 0) {
        occupant->is_trusted = was_held && !was_lately(occupant->changed, batch);
        return;
    }
    occupant->is_trusted = !was_held || identity == occupant->identity;
    occupant->changed = occupant->is_trusted ? occupant->changed : batch;
    occupant->identity = identity;
    occupant->seen = batch;
}

struct v8_occupant v8_occupant_of_address(struct v8_occupants *occupants,
                                          const struct v8_heap *heap, uint64_t address)
{
    address -= address % CODE_ALIGNMENT;
    struct v8_occupant *occupant = occupant_at(occupants, address, OCCUPANT_CODE);
    uint64_t batch = target_memory_batch(heap->memory);
    if (occupant->checked != batch) {
        struct v8_code code = v8_code_in(heap, occupant->code.holder, address);
        if (code.kind == V8_CODE_NONE) {
            code = v8_code_find(heap, address);
        }
        note_reading(occupant, v8_code_identity(heap, code), batch);
        if (occupant->is_present || !was_lately(occupant->seen, batch)) {
            occupant->code = code;
        }
    }
    return *occupant;
}

static uint64_t find_owner(const struct v8_heap *heap, uint64_t known, struct v8_hints hints)
{
    uint64_t function = v8_as(heap, known, heap->layout.function_type);
    if (v8_function_bytecode(heap, function) != hints.bytecode) {
        function = v8_closure_function(heap, hints.closure);
    }
    if (v8_function_bytecode(heap, function) != hints.bytecode) {
        function = v8_feedback_function(heap, hints.feedback);
    }
    return v8_function_bytecode(heap, function) == hints.bytecode ? function : 0;
}

struct v8_occupant v8_occupant_of_bytecode(struct v8_occupants *occupants,
                                           const struct v8_heap *heap, struct v8_hints hints)
{
    struct v8_occupant *occupant = occupant_at(occupants, hints.bytecode, OCCUPANT_BYTECODE);
    uint64_t batch = target_memory_batch(heap->memory);
    if (occupant->checked == batch) {
        return *occupant;
    }
    if (!v8_as(heap, hints.bytecode, heap->layout.bytecode_type)) {
        note_reading(occupant, 0, batch);
        return *occupant;
    }
    uint64_t function = find_owner(heap, occupant->function, hints);
    if (function == 0) {
        return (struct v8_occupant){0}; /* another frame may yet have a better hint */
    }
    occupant->function = function;
    note_reading(occupant, v8_function_identity(heap, function), batch);
    return *occupant;
}

void v8_occupants_release(struct v8_occupants *occupants)
{
    pair_set_release(&occupants->keys);
    free(occupants->occupants.items);
    *occupants = (struct v8_occupants){0};
}
