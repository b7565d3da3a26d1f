#include "collector/runtime/hotspot/places.h"

#include <stdlib.h>

enum {
    SIZE_LIMIT = 32 << 20 /* bytes */
};

bool places_open(struct places *places)
{
    const struct vm *vm = places->code.vm;
    places->call_stub_return = vm_get(vm, 0, VM_CALL_STUB_RETURN);
    if (places->call_stub_return == 0 || !code_cache_open(&places->code)) {
        return false;
    }
    methods_follow_batch(&places->methods);
    places->every_instruction_has_scope = vm_flag_is_set(vm, "DebugNonSafepoints");
    places->every_loop_has_safepoint = vm_flag_is_set(vm, "UseCountedLoopSafepoints");
    places->stub_list = stubs_find_list(vm);
    return true;
}

static void forget(struct places *places)
{
    for (size_t i = 0; i < places->places.count; i++) {
        free(places->places.items[i]);
    }
    places->places.count = 0;
    places->frames.numbers.count = 0;
    places->rules.count = 0;
    pair_set_release(&places->addresses);
    places->addresses = (struct pair_set){0};
    code_cache_forget(&places->code);
    methods_release(&places->methods);
}

void places_release(struct places *places)
{
    forget(places);
    free(places->places.items);
    free(places->frames.numbers.items);
    free(places->rules.items);
}

void places_trim(struct places *places)
{
    size_t size = places->code.size + methods_size(&places->methods) +
                  places->places.count * 2 * sizeof(struct place) +
                  places->frames.numbers.count * sizeof(uint32_t) +
                  places->rules.count * sizeof(struct rule);
    if (size > SIZE_LIMIT) {
        forget(places);
    }
}

static enum frame_state state_of(const struct vm *vm, const struct place *place, bool at_call)
{
    const struct blob *blob = place->blob;
    if (blob->frame_size == 0) {
        return FRAME_IN_FLUX;
    }
    if (at_call) {
        /* Compiled code may push registers around a call that is no safepoint. */
        bool recorded = blob->kind != BLOB_COMPILED || scopes_point_at(blob, place->address);
        return recorded ? FRAME_RECORDED : FRAME_LIKELY_WHOLE;
    }
    return place->address < blob->frame_complete || scopes_is_near_return(vm, blob, place->address)
               ? FRAME_IN_FLUX
               : FRAME_LIKELY_WHOLE;
}

/* Replaces two runs of frames at the end of the list with the callers that they share. */
static void keep_shared_callers(struct places *places, size_t first, size_t second)
{
    struct runtime_frames *frames = places->code.vm->target->frames;
    uint32_t *numbers = places->frames.numbers.items;
    size_t kept = second - 1;
    size_t other = places->frames.numbers.count - 1;
    for (; kept > first && other > second && numbers[kept] == numbers[other]; kept--, other--) {
        if (!span_equal(runtime_frames_get(frames, numbers[kept - 1]).function,
                        runtime_frames_get(frames, numbers[other - 1]).function)) {
            break;
        }
    }
    struct runtime_frame innermost = runtime_frames_get(frames, numbers[kept]);
    innermost.line = 0;
    numbers[kept] = runtime_frames_add(frames, innermost);
    memmove(numbers + first, numbers + kept, (second - kept) * sizeof *numbers);
    places->frames.numbers.count = first + second - kept;
}

static bool add_estimated_frames(struct places *places, struct place *place)
{
    const struct blob *blob = place->blob;
    const struct debug_point *ahead =
        scopes_point_ahead(&places->code, blob, place->address, &place->in_bare_loop);
    place->estimated = true;
    /* Where loops do have safepoints, each stands in a loop of its own around a bare one. */
    place->in_bare_loop &= !places->every_loop_has_safepoint;
    size_t first = places->frames.numbers.count;
    if (!scopes_add_frames(&places->methods, blob, ahead, &places->frames)) {
        return false;
    }
    if (place->in_bare_loop) {
        size_t second = places->frames.numbers.count;
        const struct debug_point *behind = scopes_point_behind(&places->code, blob, place->address);
        if (!scopes_add_frames(&places->methods, blob, behind, &places->frames)) {
            return false;
        }
        keep_shared_callers(places, first, second);
    }
    return true;
}

static bool add_method_frames(struct places *places, struct place *place)
{
    const struct blob *blob = place->blob;
    const struct debug_point *point = scopes_point_at(blob, place->address);
    if (!point && blob->kind == BLOB_COMPILED && place->address >= blob->frame_complete) {
        if (!places->every_instruction_has_scope) {
            return add_estimated_frames(places, place);
        }
        point = scopes_point_from(blob, place->address);
    }
    return scopes_add_frames(&places->methods, blob, point, &places->frames);
}

static bool add_frames(struct places *places, struct place *place, bool at_call)
{
    const struct vm *vm = places->code.vm;
    const struct blob *blob = place->blob;
    if (blob->kind == BLOB_COMPILED || blob->kind == BLOB_NATIVE_WRAPPER) {
        return add_method_frames(places, place);
    }
    if (blob->kind == BLOB_INTERPRETER) {
        place->codelet = at_call ? CODELET_OTHER : stubs_codelet_at(vm, place->address);
        return true;
    }
    uint32_t stub = blob->kind == BLOB_STUB
                        ? stubs_frame_at(vm, places->stub_list, place->address - at_call)
                        : 0;
    ARRAY_PUSH(places->frames.numbers, stub ? stub : blob->label);
    return true;
}

static bool is_returned_to(const struct vm *vm, struct module *code, const struct place *place)
{
    const struct blob *blob = place->blob;
    struct code_window window = {.module = code};
    return blob->kind == BLOB_INTERPRETER || scopes_point_at(blob, place->address) ||
           place->address == blob->deopt_handlers[0] || place->address == blob->deopt_handlers[1] ||
           vm->target->arch->follows_call(&window, place->address);
}

static bool make_place(struct places *places, struct module *code, struct place *place,
                       bool at_call)
{
    const struct vm *vm = places->code.vm;
    place->blob = code_cache_find(&places->code, place->address - at_call);
    if (!place->blob) {
        return false;
    }
    size_t first = places->frames.numbers.count;
    if (!add_frames(places, place, at_call)) {
        places->frames.numbers.count = first;
        return false;
    }
    place->first_frame = (uint32_t)first;
    place->frame_count = (uint32_t)(places->frames.numbers.count - first);
    place->identity = place->blob->identity;
    place->state = state_of(vm, place, at_call);
    place->returned_to =
        at_call && (place->address == places->call_stub_return || is_returned_to(vm, code, place));
    return true;
}

struct place *places_find(struct places *places, struct module *code, uint64_t address,
                          bool at_call)
{
    uint32_t number = 0;
    bool known = pair_set_find(&places->addresses, address, at_call, &number);
    struct place *place = known ? places->places.items[number] : NULL;
    if (place && code_cache_confirms(&places->code, place->blob, place->identity)) {
        return place;
    }
    struct place made = {.address = address};
    if (!make_place(places, code, &made, at_call)) {
        return NULL;
    }
    if (!place) {
        place = memory_new(1, sizeof *place);
        pair_set_add(&places->addresses, address, at_call);
        ARRAY_PUSH(places->places, place);
    }
    *place = made;
    return place;
}

const struct rule *places_rule(struct places *places, struct module *code, struct place *place,
                               bool at_call)
{
    if (place->rule == 0) {
        struct code_window window = {.module = code};
        const struct arch *arch = places->code.vm->target->arch;
        ARRAY_PUSH(places->rules, arch->infer_rule(&window, place->address, at_call, false));
        place->rule = (uint32_t)places->rules.count;
    }
    return &places->rules.items[place->rule - 1];
}
