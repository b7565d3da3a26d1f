#include "collector/runtime/v8/frame.h"

#include "collector/runtime/v8/function.h"

static uint64_t slot_of(const struct guided_step *step, int32_t offset)
{
    const uint64_t *values = step->walk->registers.values;
    uint64_t address = values[REGISTER_FRAME] + (uint64_t)offset;
    uint64_t word = 0;
    return address >= values[REGISTER_STACK] && stack_read(step->stack, address, &word) ? word : 0;
}

struct v8_frame v8_frame_read(const struct v8_reader *reader, const struct guided_step *step)
{
    const struct v8_layout *layout = &reader->heap.layout;
    return (struct v8_frame){
        .pointer = step->walk->registers.values[REGISTER_FRAME],
        .callers_pointer = slot_of(step, 0),
        .return_address = slot_of(step, V8_WORD),
        .marker = slot_of(step, layout->frame_marker),
        .closure = slot_of(step, layout->frame_closure),
        .bytecode = slot_of(step, layout->frame_bytecode),
        .bytecode_offset = slot_of(step, layout->frame_bytecode_offset),
        .feedback = slot_of(step, layout->version.frame_feedback),
    };
}

struct v8_place v8_place_find(struct v8_reader *reader, const struct address_space *space,
                              uint64_t address)
{
    struct v8_place place = {.address = address};
    const struct mapping *mapping = address_space_find(space, address);
    if (mapping) {
        place.builtin = v8_builtins_address(&reader->builtins, reader->target, mapping, address);
    }
    if (mapping && place.builtin == 0 && module_is_anonymous(mapping->module)) {
        place.code = v8_occupant_of_address(&reader->sites.occupants, &reader->heap, address).code;
    }
    return place;
}

bool v8_frame_is_builtin(const struct v8_reader *reader, const struct v8_frame *frame)
{
    if (!v8_frame_is_javascript(frame)) {
        return true;
    }
    uint64_t function = v8_closure_function(&reader->heap, frame->closure);
    return function != 0 && !v8_function_is_javascript(&reader->heap, function);
}

bool v8_frame_has_own_bytecode(const struct v8_reader *reader, const struct v8_frame *frame)
{
    uint64_t function = v8_closure_function(&reader->heap, frame->closure);
    return v8_frame_is_javascript(frame) && frame->bytecode != 0 &&
           v8_function_bytecode(&reader->heap, function) == frame->bytecode;
}

bool v8_frame_is_interpreted(const struct v8_reader *reader, const struct v8_frame *frame)
{
    return frame->bytecode_offset != 0 && v8_is_integer(frame->bytecode_offset) &&
           v8_frame_has_own_bytecode(reader, frame);
}

bool v8_frame_is_of(const struct v8_reader *reader, const struct v8_frame *frame,
                    const struct v8_place *place)
{
    const struct v8_heap *heap = &reader->heap;
    if (!v8_place_is_javascript(place)) {
        return v8_place_is_stub(place) && v8_frame_is_builtin(reader, frame);
    }
    if (!v8_frame_is_javascript(frame)) {
        return false;
    }
    uint64_t function = v8_closure_function(heap, frame->closure);
    if (place->code.kind == V8_CODE_OPTIMISED) {
        return function != 0 && function == v8_optimised_function(heap, place->code);
    }
    uint64_t bytecode = v8_baseline_source(heap, place->code.object);
    return bytecode != 0 &&
           (bytecode == frame->bytecode || bytecode == v8_function_bytecode(heap, function));
}
