#include "collector/runtime/hotspot/callers.h"

enum {
    RECORD_SIZE = 2 * ARCH_WORD,
    LARGEST_FRAME = 1 << 20,
};

static const struct vm *vm_of(const struct java_step *step)
{
    return step->places->code.vm;
}

static bool is_within_reach(const struct java_step *step, uint64_t address)
{
    return address - step->stack_pointer <= LARGEST_FRAME && address % ARCH_WORD == 0;
}

bool java_step_read(struct java_step *step, uint64_t address, uint64_t *word)
{
    if (!is_within_reach(step, address)) {
        return false;
    }
    bool read = stack_read(step->guided->stack, address, word);
    step->out_of_copy |= !read;
    return read;
}

uint64_t java_step_register(const struct java_step *step, uint8_t number)
{
    const struct registers *registers = &step->guided->walk->registers;
    uint8_t ours = arch_register_of_dwarf(vm_of(step)->target->arch, number);
    return ours != REGISTER_NONE && register_is_known(registers, ours) ? registers->values[ours]
                                                                       : 0;
}

static bool read_slot(struct java_step *step, uint64_t frame_pointer, int64_t slot, uint64_t *word)
{
    return java_step_read(step, frame_pointer + (uint64_t)(slot * ARCH_WORD), word);
}

bool java_step_read_interpreted(struct java_step *step, uint64_t frame_pointer,
                                struct interpreted_frame *frame)
{
    uint64_t position = 0;
    uint64_t outgoing = 0;
    if (!read_slot(step, frame_pointer, vm_of(step)->processor->bytecode_slot, &position) ||
        !read_slot(step, frame_pointer, SLOT_METHOD, &frame->method) ||
        !read_slot(step, frame_pointer, SLOT_OUTGOING_STACK, &outgoing)) {
        return false;
    }
    struct bytecodes code = methods_bytecodes(&step->places->methods, frame->method);
    bool is_native = code.start != 0 && code.size == 0;
    frame->bytecode = is_native ? NO_BYTECODE : (uint32_t)(position - code.start);
    frame->calling = outgoing != 0;
    return is_native ? position == 0 || position == code.start : position - code.start < code.size;
}

static struct place *place_returned_to(struct java_step *step, uint64_t address)
{
    struct place *place = places_find(step->places, step->guided->code.module, address, true);
    if (place && !place->returned_to && place->blob->kind == BLOB_THAW) {
        runtime_note(
            vm_of(step)->target->notes,
            "A virtual thread that has resumed keeps its outer frames in the heap until it "
            "returns to them. Its stacks lack those, and are under " MARKER_INCOMPLETE ".");
    }
    return place && place->returned_to ? place : NULL;
}

/* Native code calls stubs, but comes to a Java method only through one. */
static bool is_native_caller(struct java_step *step, uint64_t address)
{
    struct guided_step *guided = step->guided;
    const struct place *own =
        places_find(step->places, guided->code.module,
                    guided->walk->registers.values[REGISTER_INSTRUCTION], guided->walk->at_call);
    if (!own || own->blob->kind != BLOB_STUB) {
        return false;
    }
    struct site *site = rule_cache_find_mapped(guided->rules, guided->space, address, true);
    return site && !site->generated && site_is_returned_to(vm_of(step)->target->arch, site);
}

/* What lies beyond the copy is given the benefit of the doubt, since the walk ends there. */
static bool has_sound_frame(const struct java_step *step, const struct place *place,
                            struct java_caller caller)
{
    struct java_step outer = {.places = step->places,
                              .guided = step->guided,
                              .stack_pointer = caller.stack_pointer,
                              .frame_pointer = caller.frame_pointer};
    if (place->blob->kind == BLOB_INTERPRETER) {
        struct interpreted_frame frame;
        return java_step_read_interpreted(&outer, caller.frame_pointer, &frame) ||
               outer.out_of_copy;
    }
    if (place->state != FRAME_RECORDED) {
        return true;
    }
    struct java_caller next;
    return callers_of_size(&outer, place->blob->frame_size, &next)
               ? place_returned_to(&outer, next.return_address) != NULL
               : outer.out_of_copy;
}

static bool accept(struct java_step *step, struct java_caller caller, bool doubtful)
{
    uint64_t address = caller.return_address & vm_of(step)->target->arch->code_address_mask;
    bool is_java = code_cache_holds(&step->places->code, address);
    const struct place *place = is_java ? place_returned_to(step, address) : NULL;
    if (is_java ? !place : !is_native_caller(step, address)) {
        return false;
    }
    if (place && place->blob->frame_size > 0 && caller.unstretched) {
        caller.stack_pointer = caller.unstretched;
    }
    if (!is_within_reach(step, caller.stack_pointer) ||
        (doubtful && place && !has_sound_frame(step, place, caller))) {
        return false;
    }
    guided_step_to(step->guided, address, caller.stack_pointer, caller.frame_pointer);
    return true;
}

bool callers_take(struct java_step *step, struct java_caller caller)
{
    return accept(step, caller, false);
}

bool callers_try(struct java_step *step, struct java_caller caller)
{
    return accept(step, caller, true);
}

bool callers_of_record(struct java_step *step, uint64_t record, struct java_caller *caller)
{
    *caller = (struct java_caller){.stack_pointer = record + RECORD_SIZE};
    bool read = java_step_read(step, record, &caller->frame_pointer) &&
                java_step_read(step, record + ARCH_WORD, &caller->return_address);
    caller->return_address &= vm_of(step)->target->arch->code_address_mask;
    return read;
}

/* Every frame ends with a record, though only the interpreter's frame pointer points at it. */
bool callers_of_size(struct java_step *step, uint64_t size, struct java_caller *caller)
{
    return callers_of_record(step, step->stack_pointer + size - RECORD_SIZE, caller);
}

bool callers_of_no_frame(struct java_step *step, struct java_caller *caller)
{
    const struct arch *arch = vm_of(step)->target->arch;
    const struct walk *walk = step->guided->walk;
    *caller = (struct java_caller){.stack_pointer = step->stack_pointer + arch->pushed_by_call,
                                   .frame_pointer = step->frame_pointer};
    if (walk->at_call) {
        return false;
    }
    if (arch->link_register == REGISTER_NONE) {
        return java_step_read(step, step->stack_pointer, &caller->return_address);
    }
    caller->return_address = walk->registers.values[arch->link_register];
    return register_is_known(&walk->registers, arch->link_register);
}

bool callers_try_rule(struct java_step *step, const struct rule *rule)
{
    if (rule->kind != RULE_COMPACT) {
        return false;
    }
    struct walk found;
    const uint64_t *values = found.registers.values;
    struct unwind_step result = step_by_rule(rule, step->guided->stack, step->guided->walk, &found);
    if (!result.found) {
        step->out_of_copy |= result.end == UNWIND_OUT_OF_COPY && rule->cfa.base == REGISTER_STACK;
        return false;
    }
    bool knows_frame = register_is_known(&found.registers, REGISTER_FRAME);
    return callers_try(
        step, (struct java_caller){.return_address = values[REGISTER_INSTRUCTION],
                                   .stack_pointer = values[REGISTER_STACK],
                                   .frame_pointer = knows_frame ? values[REGISTER_FRAME] : 0});
}

bool callers_try_handovers(struct java_step *step, const struct handover *handovers)
{
    struct java_caller caller;
    for (size_t i = 0; i < HANDOVER_LIMIT && handovers[i].stack_pointer; i++) {
        if (!callers_of_no_frame(step, &caller)) {
            return false;
        }
        if (handovers[i].return_address != ON_STACK) {
            caller.return_address = java_step_register(step, handovers[i].return_address);
            caller.stack_pointer = step->stack_pointer;
        }
        caller.unstretched = java_step_register(step, handovers[i].stack_pointer);
        if (callers_try(step, caller)) {
            return true;
        }
    }
    return false;
}
