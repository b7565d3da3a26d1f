#include "collector/runtime/v8/step.h"

#include "collector/runtime/v8/return_search.h"

enum {
    RECORD_SIZE = 2 * V8_WORD,
    ROLE_LIMIT = 1 << 14,
};

/* What a return address in a builtin has been seen to be. */
enum role {
    ROLE_INTERPRETER,
    ROLE_FUNCTION, /* in a builtin that has a closure */
};

/* One step. */
struct stepper {
    struct v8_reader *reader;
    struct guided_step *step;
    struct v8_frame frame;
    struct v8_place place;
};

static enum guide_answer give_up(const struct stepper *stepper)
{
    runtime_note_sample(stepper->reader->target->notes,
                        "samples are incomplete, because node had moved or freed one of their "
                        "JavaScript functions before it could be read.");
    return guided_step_end(stepper->step, UNWIND_NO_RULE);
}

static bool add_frames(const struct stepper *stepper, struct v8_frames frames)
{
    for (size_t i = 0; i < frames.count; i++) {
        guided_step_add(stepper->step, frames.numbers[i]);
    }
    return frames.count > 0;
}

static struct v8_hints hints_of(const struct v8_frame *frame)
{
    return (struct v8_hints){frame->closure, frame->feedback, frame->bytecode};
}

/* Only a function that JavaScript can call by name is more than the engine's own workings. */
static void add_stub(const struct stepper *stepper, bool is_function)
{
    struct v8_reader *reader = stepper->reader;
    struct code_address code = stepper->step->code;
    uint64_t builtin = stepper->place.builtin;
    const char *name = v8_builtin_name(&reader->builtin_names, builtin);
    if (name) {
        struct runtime_frame frame = {.function = span_of(name),
                                      .file = span_of(""),
                                      .kind = is_function ? FRAME_USER : FRAME_INTERPRETER};
        guided_step_add(stepper->step, runtime_frames_add(reader->target->frames, frame));
        return;
    }
    if (builtin) {
        code.module = reader->target->module;
        code.address = builtin;
    }
    code.interpreter = !is_function;
    ARRAY_PUSH(stepper->step->chain->frames, code);
}

/* Adds what the code stands for. `has_frame` says that the frame is its own. */
static bool add_code(const struct stepper *stepper, bool has_frame)
{
    struct v8_reader *reader = stepper->reader;
    const struct v8_frame *frame = &stepper->frame;
    if (v8_place_is_stub(&stepper->place)) {
        add_stub(stepper, has_frame && v8_frame_is_javascript(frame));
        return true;
    }
    if (stepper->place.code.kind == V8_CODE_REGEXP) {
        struct runtime_frame regexp = {span_of("<regular expression>"), span_of(""),
                                       .kind = FRAME_JAVASCRIPT};
        guided_step_add(stepper->step, runtime_frames_add(reader->target->frames, regexp));
        return true;
    }
    uint64_t closure =
        v8_register(reader, stepper->step->walk, reader->processor->closure_register);
    struct v8_hints hints = has_frame ? hints_of(frame) : (struct v8_hints){.closure = closure};
    return add_frames(stepper, v8_sites_name_code(&reader->sites, stepper->place.address,
                                                  stepper->step->walk->at_call, hints));
}

static enum guide_answer leave_frame(const struct stepper *stepper)
{
    const struct v8_frame *frame = &stepper->frame;
    const struct v8_layout *layout = &stepper->reader->heap.layout;
    const struct v8_processor *processor = stepper->reader->processor;
    uint64_t stack_pointer = frame->pointer + RECORD_SIZE;
    if (stepper->place.code.kind == V8_CODE_REGEXP) {
        stack_pointer += processor->saved_by_regexp;
    } else if (v8_frame_has_type(frame, layout->entry_frame) ||
               v8_frame_has_type(frame, layout->construct_entry_frame)) {
        stack_pointer += processor->saved_by_entry;
    }
    return guided_step_to(stepper->step, frame->return_address, stack_pointer,
                          frame->callers_pointer);
}

static enum guide_answer step_with_frame(const struct stepper *stepper)
{
    return add_code(stepper, true) ? leave_frame(stepper) : give_up(stepper);
}

static enum guide_answer step_without_frame(const struct stepper *stepper, struct v8_return to)
{
    if (!add_code(stepper, false)) {
        return give_up(stepper);
    }
    return guided_step_to(stepper->step, to.address, to.stack_pointer, stepper->frame.pointer);
}

/* The interpreter writes its place to the frame only when it calls out. */
static int64_t bytecode_offset(const struct stepper *stepper)
{
    const struct v8_reader *reader = stepper->reader;
    const struct v8_processor *processor = reader->processor;
    const struct walk *walk = stepper->step->walk;
    if (!v8_is_integer(stepper->frame.bytecode_offset)) {
        return V8_UNKNOWN_OFFSET;
    }
    uint64_t first = (uint64_t)reader->heap.layout.bytecode_data - V8_OBJECT_TAG;
    if (!walk->at_call &&
        v8_register(reader, walk, processor->bytecode_register) == stepper->frame.bytecode) {
        uint64_t offset = v8_register(reader, walk, processor->bytecode_offset_register) - first;
        uint64_t length =
            v8_field(&reader->heap, stepper->frame.bytecode, reader->heap.layout.array_length);
        if (offset < (uint32_t)v8_integer(length)) {
            return (int64_t)offset;
        }
    }
    int64_t offset = v8_integer(stepper->frame.bytecode_offset) - (int64_t)first;
    return offset < -1 ? V8_UNKNOWN_OFFSET : offset;
}

static enum guide_answer step_interpreted(const struct stepper *stepper)
{
    struct v8_frames frames = v8_sites_name_bytecode(
        &stepper->reader->sites, hints_of(&stepper->frame), bytecode_offset(stepper));
    return add_frames(stepper, frames) ? leave_frame(stepper) : give_up(stepper);
}

static bool has_role(const struct v8_reader *reader, const struct v8_place *place, enum role role)
{
    uint32_t id = 0;
    return place->builtin && pair_set_find(&reader->roles, place->builtin, role, &id);
}

static void learn_role(const struct stepper *stepper, enum role role)
{
    if (stepper->reader->roles.pairs.count < ROLE_LIMIT) {
        pair_set_add(&stepper->reader->roles, stepper->place.builtin, role);
    }
}

/* For a stub that has made a call. Most make a frame first, but not all. A closure that is soon
 * garbage can be gone by now, and then only what was learnt from earlier samples tells. */
static enum guide_answer step_from_stub(const struct stepper *stepper)
{
    struct v8_reader *reader = stepper->reader;
    const struct v8_frame *frame = &stepper->frame;
    if (!v8_frame_is_javascript(frame)) {
        return step_with_frame(stepper);
    }
    if (has_role(reader, &stepper->place, ROLE_INTERPRETER)) {
        return step_interpreted(stepper);
    }
    if (v8_frame_is_builtin(reader, frame)) {
        learn_role(stepper, ROLE_FUNCTION);
        return step_with_frame(stepper);
    }
    struct v8_return found = v8_return_search(reader, stepper->step, frame);
    if (found.address) {
        return step_without_frame(stepper, found);
    }
    if (v8_frame_is_interpreted(reader, frame)) {
        learn_role(stepper, ROLE_INTERPRETER);
    }
    if (v8_frame_has_own_bytecode(reader, frame)) {
        return step_interpreted(stepper);
    }
    if (has_role(reader, &stepper->place, ROLE_FUNCTION)) {
        return step_with_frame(stepper);
    }
    return give_up(stepper);
}

/* For a sampled instruction that the frame is not known to belong to. `guess` is where the
 * instructions put the return address. */
static enum guide_answer step_to_owner(const struct stepper *stepper, struct v8_return guess)
{
    struct v8_reader *reader = stepper->reader;
    const struct v8_frame *frame = &stepper->frame;
    struct v8_return found = v8_return_search(reader, stepper->step, frame);
    if (found.address) {
        return step_without_frame(stepper, found);
    }
    struct v8_place guessed = v8_return_place(reader, stepper->step, guess);
    if (v8_frame_has_own_bytecode(reader, frame) || has_role(reader, &guessed, ROLE_INTERPRETER)) {
        return add_code(stepper, false) ? step_interpreted(stepper) : give_up(stepper);
    }
    if (guessed.code.kind == V8_CODE_OPTIMISED || has_role(reader, &guessed, ROLE_FUNCTION)) {
        return step_without_frame(stepper, guess); /* the closure is gone, and cannot bear it out */
    }
    if (v8_place_is_stub(&stepper->place) && frame->bytecode_offset == 0) {
        add_stub(stepper, false); /* it is still building a function's frame */
        return leave_frame(stepper);
    }
    add_code(stepper, false);
    return give_up(stepper);
}

/* For the sampled instruction, which can be anywhere in its code. */
static enum guide_answer step_from_leaf(const struct stepper *stepper)
{
    struct v8_reader *reader = stepper->reader;
    const struct v8_frame *frame = &stepper->frame;
    const struct v8_place *place = &stepper->place;
    struct rule rule = *guided_step_rule(stepper->step);
    struct v8_return guess = v8_return_by_rule(reader, stepper->step, &rule);
    struct v8_place guessed = v8_return_place(reader, stepper->step, guess);
    /* Baseline code calls a builtin to make its frame, which its instructions do not show. */
    bool is_certain = rule.kind == RULE_COMPACT && !rule.tentative &&
                      place->code.kind != V8_CODE_BASELINE && guessed.code.kind != V8_CODE_BASELINE;
    /* The interpreter's line is in a register, which a step to its return address would lose. */
    bool may_return = guess.address && !has_role(reader, &guessed, ROLE_INTERPRETER);
    if (may_return && is_certain) {
        return step_without_frame(stepper, guess);
    }
    bool has_record = is_certain && reader->target->arch->keeps_frame_pointer(&rule);
    if (v8_place_is_javascript(place) && (has_record || v8_frame_is_of(reader, frame, place))) {
        return step_with_frame(stepper);
    }
    if (may_return && v8_frame_is_of(reader, frame, &guessed)) {
        return step_without_frame(stepper, guess);
    }
    bool is_unfinished =
        frame->pointer - stepper->step->walk->registers.values[REGISTER_STACK] < RECORD_SIZE;
    /* A builtin that takes a frame down is in its own, or ends an unoptimised function. */
    bool stub_has_frame =
        v8_place_is_stub(place) &&
        (v8_frame_is_builtin(reader, frame) ||
         (has_record && !v8_as(&reader->heap, frame->bytecode, reader->heap.layout.bytecode_type)));
    if (is_unfinished || stub_has_frame || place->code.kind == V8_CODE_REGEXP) {
        return step_with_frame(stepper);
    }
    return step_to_owner(stepper, guess);
}

/* Finds what the walk stands in. False if that is none of V8's code. */
static bool find_place(struct stepper *stepper)
{
    struct v8_reader *reader = stepper->reader;
    const struct guided_step *step = stepper->step;
    bool is_in_file = step->code.module == reader->target->module;
    if (!is_in_file && v8_frame_has_type(&stepper->frame, reader->heap.layout.wasm_frame)) {
        return false; /* WebAssembly is not on the heap, and a search for it would be long */
    }
    uint64_t address = step->walk->registers.values[REGISTER_INSTRUCTION] - step->walk->at_call;
    stepper->place = v8_place_find(reader, step->space, address);
    if (is_in_file) {
        return stepper->place.builtin && guided_step_rule(step)->inferred;
    }
    return stepper->place.builtin || stepper->place.code.kind != V8_CODE_NONE;
}

enum guide_answer v8_step(struct v8_reader *reader, struct guided_step *step)
{
    const struct walk *walk = step->walk;
    const struct module *module = step->code.module;
    if (!module || (module != reader->target->module && !module_is_anonymous(module)) ||
        !register_is_known(&walk->registers, REGISTER_FRAME) ||
        !register_is_known(&walk->registers, REGISTER_STACK) ||
        walk->registers.values[REGISTER_FRAME] < walk->registers.values[REGISTER_STACK]) {
        return GUIDE_PASSES;
    }
    v8_sites_trim(&reader->sites);
    struct stepper stepper = {reader, step, .frame = v8_frame_read(reader, step)};
    if (!find_place(&stepper)) {
        return GUIDE_PASSES;
    }
    v8_builtin_names_read(&reader->builtin_names, &reader->builtins, reader->target, step->space,
                          v8_register(reader, walk, reader->processor->root_register));
    if (stepper.frame.pointer + RECORD_SIZE - step->stack->address > step->stack->size) {
        if (v8_place_is_javascript(&stepper.place)) {
            add_code(&stepper, true);
        }
        return guided_step_end(step, UNWIND_OUT_OF_COPY);
    }
    if (!walk->at_call) {
        return step_from_leaf(&stepper);
    }
    return v8_place_is_stub(&stepper.place) ? step_from_stub(&stepper) : step_with_frame(&stepper);
}
