#include "collector/runtime/hotspot/interpreter.h"

static const struct jvm_processor *processor_of(const struct java_step *step)
{
    return step->places->code.vm->processor;
}

static bool add_method(struct java_step *step, uint64_t method, uint32_t bytecode)
{
    uint32_t frame = methods_frame(&step->places->methods, method, bytecode, false);
    if (frame != 0) {
        guided_step_add(step->guided, frame);
    }
    return frame != 0;
}

static bool read_caller(struct java_step *step, struct java_caller *caller)
{
    return callers_of_record(step, step->frame_pointer, caller) &&
           java_step_read(step, step->frame_pointer + (uint64_t)(SLOT_CALLERS_STACK * ARCH_WORD),
                          &caller->unstretched);
}

/* The frame has the position only as of its last call. */
static uint32_t running_bytecode(struct java_step *step, const struct interpreted_frame *frame)
{
    struct bytecodes code = methods_bytecodes(&step->places->methods, frame->method);
    uint64_t index = java_step_register(step, processor_of(step)->bytecode_register) - code.start;
    return !step->guided->walk->at_call && index < code.size ? (uint32_t)index : frame->bytecode;
}

/* Whether the method's entry has set the frame pointer, and has yet to fill in the frame. */
static bool is_unfinished(struct java_step *step, uint64_t method)
{
    uint64_t slot = step->frame_pointer + (uint64_t)(SLOT_METHOD * ARCH_WORD);
    uint64_t stored = method;
    java_step_read(step, slot, &stored);
    return stored == method && step->frame_pointer - step->stack_pointer <=
                                   processor_of(step)->unfinished_words * (uint64_t)ARCH_WORD;
}

static bool step_out_of_entry(struct java_step *step)
{
    const struct jvm_processor *processor = processor_of(step);
    uint64_t method = java_step_register(step, processor->method_register);
    struct java_caller caller;
    bool found = false;
    if (!is_unfinished(step, method)) {
        found = callers_try_handovers(step, processor->entering);
    } else if (read_caller(step, &caller)) {
        found = callers_try(step, caller);
    } else if (callers_of_record(step, step->frame_pointer, &caller)) {
        caller.unstretched = java_step_register(step, processor->entering[0].stack_pointer);
        found = callers_try(step, caller);
    }
    if (found) {
        add_method(step, method, 0);
    }
    return found;
}

/* Between two frames, the frame pointer is that of the nearest interpreted caller, with any number
 * of compiled frames in between. Such a caller can be told from the running frame: it is calling.
 */
bool interpreter_step(struct java_step *step, enum codelet_kind codelet)
{
    struct interpreted_frame frame;
    bool has_frame = java_step_read_interpreted(step, step->frame_pointer, &frame);
    if (codelet != CODELET_OTHER && (!has_frame || frame.calling)) {
        step->out_of_copy = false;
        return codelet == CODELET_ENTRY ? step_out_of_entry(step)
                                        : callers_try_handovers(step, processor_of(step)->leaving);
    }
    struct java_caller caller;
    return has_frame && add_method(step, frame.method, running_bytecode(step, &frame)) &&
           read_caller(step, &caller) && callers_take(step, caller);
}
