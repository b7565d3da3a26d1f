#include "collector/runtime/hotspot/java_frames.h"

#include "collector/runtime/hotspot/interpreter.h"

/* On x86-64, the stub that a method calls on entry after a collection pushes this before its
 * frame pointer. */
static const uint64_t BARRIER_COOKIE = UINT64_MAX;

static const struct rule *rule_of(struct java_step *step, struct place *place)
{
    struct guided_step *guided = step->guided;
    return places_rule(step->places, guided->code.module, place, guided->walk->at_call);
}

/* A rule is certain if the instructions were followed all the way to a return. */
static bool try_certain_rule(struct java_step *step, struct place *place)
{
    struct rule rule = *rule_of(step, place);
    return !rule.tentative && callers_try_rule(step, &rule);
}

static bool try_size(struct java_step *step, const struct place *place)
{
    struct java_caller caller;
    return callers_of_size(step, place->blob->frame_size, &caller) && callers_try(step, caller);
}

static bool try_no_frame(struct java_step *step)
{
    struct java_caller caller;
    return callers_of_no_frame(step, &caller) && callers_try(step, caller);
}

static bool step_out_of_method(struct java_step *step, struct place *place)
{
    if (place->state == FRAME_IN_FLUX) {
        /* What stands for a method handle's call has no frame, and ends with a jump. */
        return place->blob->frame_size == 0 ? try_no_frame(step) : try_certain_rule(step, place);
    }
    if (step->guided->walk->at_call) {
        return try_certain_rule(step, place) || try_size(step, place);
    }
    return try_size(step, place) || try_certain_rule(step, place);
}

/* A stub that calls out has set the frame pointer. One that does not may have left its caller's. */
static bool step_out_of_stub(struct java_step *step, struct place *place)
{
    if (try_certain_rule(step, place) ||
        (place->state == FRAME_LIKELY_WHOLE && try_size(step, place)) || try_no_frame(step)) {
        return true;
    }
    struct java_caller caller;
    struct interpreted_frame callers_frame;
    if (java_step_read_interpreted(step, step->frame_pointer, &callers_frame) ||
        !callers_of_record(step, step->frame_pointer, &caller)) {
        return false;
    }
    if (caller.return_address !=
        (BARRIER_COOKIE & step->places->code.vm->target->arch->code_address_mask)) {
        return callers_try(step, caller);
    }
    caller.stack_pointer += ARCH_WORD;
    return java_step_read(step, caller.stack_pointer - ARCH_WORD, &caller.return_address) &&
           callers_try(step, caller);
}

static bool step_out(struct java_step *step, struct place *place)
{
    struct java_caller caller;
    if (place->address == step->places->call_stub_return) {
        return callers_of_record(step, step->frame_pointer, &caller) && callers_take(step, caller);
    }
    if (place->state == FRAME_RECORDED) {
        return (callers_of_size(step, place->blob->frame_size, &caller) &&
                callers_take(step, caller)) ||
               (!step->out_of_copy && try_certain_rule(step, place));
    }
    switch (place->blob->kind) {
    case BLOB_COMPILED:
    case BLOB_NATIVE_WRAPPER:
        return step_out_of_method(step, place);
    case BLOB_INTERPRETER:
        return interpreter_step(step, place->codelet);
    case BLOB_DISPATCH:
        return try_no_frame(step);
    case BLOB_ADAPTER:
        if (!step->guided->walk->at_call) {
            return callers_try_handovers(step, step->places->code.vm->processor->entering) ||
                   try_no_frame(step);
        }
        return step_out_of_stub(step, place);
    default:
        return step_out_of_stub(step, place);
    }
}

/* When the JVM gives up compiled code that is still on a stack, it has the frame return to a
 * handler, and keeps the true return address in the frame. */
static struct place *find_place(struct java_step *step, uint64_t address)
{
    struct guided_step *guided = step->guided;
    struct place *place =
        places_find(step->places, guided->code.module, address, guided->walk->at_call);
    if (!place ||
        (address != place->blob->deopt_handlers[0] && address != place->blob->deopt_handlers[1])) {
        return place;
    }
    const struct blob *blob = place->blob;
    if (!java_step_read(step, step->stack_pointer + blob->original_pc, &address)) {
        return NULL;
    }
    place = places_find(step->places, guided->code.module, address, true);
    return place && place->blob == blob ? place : NULL;
}

static void add_frames(struct places *places, const struct place *place, struct guided_step *guided)
{
    for (uint32_t i = 0; i < place->frame_count; i++) {
        guided_step_add(guided, places->frames.numbers.items[place->first_frame + i]);
    }
    if (place->in_bare_loop && !guided->walk->at_call) {
        runtime_note_sample(places->code.vm->target->notes,
                            "samples are in Java loops without a safepoint, as the serial and "
                            "parallel collectors allow. If a loop's method was inlined, its time "
                            "is shown as a caller's own.");
    }
    if (place->estimated && !places->noted_estimates) {
        places->noted_estimates = true;
        runtime_note(places->code.vm->target->notes,
                     "The JVM records inlining only at safepoints, so a sample of compiled Java "
                     "has the inlined methods and the line of the next one. Time can move between "
                     "a method and those inlined into it. For exact figures, start java with "
                     "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
    }
}

enum guide_answer java_frames_step(struct places *places, struct guided_step *guided)
{
    const struct registers *registers = &guided->walk->registers;
    uint64_t address = registers->values[REGISTER_INSTRUCTION];
    if (!code_cache_holds(&places->code, address) ||
        !register_is_known(registers, REGISTER_STACK)) {
        return GUIDE_PASSES;
    }
    places_trim(places);
    methods_follow_batch(&places->methods);
    bool knows_frame = register_is_known(registers, REGISTER_FRAME);
    struct java_step step = {.places = places,
                             .guided = guided,
                             .stack_pointer = registers->values[REGISTER_STACK],
                             .frame_pointer = knows_frame ? registers->values[REGISTER_FRAME] : 0};
    struct place *place = find_place(&step, address);
    if (place && (place->returned_to || !guided->walk->at_call)) {
        add_frames(places, place, guided);
        if (step_out(&step, place)) {
            return GUIDE_STEPS;
        }
    }
    if (guided->chain->frames.count == guided->chain->last_step) {
        if (place && place->blob->kind == BLOB_INTERPRETER) {
            guided_step_add(guided, place->blob->label);
        } else {
            ARRAY_PUSH(guided->chain->frames, guided->code);
        }
    }
    return guided_step_end(guided, step.out_of_copy ? UNWIND_OUT_OF_COPY : UNWIND_NO_RULE);
}
