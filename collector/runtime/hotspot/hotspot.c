#include "collector/runtime/hotspot/hotspot.h"

#include "collector/runtime/hotspot/java_frames.h"

#include <stdlib.h>

enum stage {
    STAGE_LOADED,
    STAGE_KNOWN, /* its tables have been read */
    STAGE_RUNNING,
    STAGE_REFUSED,
};

struct jvm {
    struct vm vm;
    struct places places;
    enum stage stage;
    uint64_t tried_batch;
};

static void refuse(struct jvm *jvm)
{
    const struct vm *vm = &jvm->vm;
    jvm->stage = STAGE_REFUSED;
    /* Java 8 has one code heap, and numbers its JVM 25. */
    char *which = vm_has(vm, VM_CODE_HEAPS) ? string_format("This build of Java %u", vm->version)
                                            : string_copy("Java before 9");
    runtime_note(vm->target->notes,
                 "%s is not known, so its methods are missing and it has only its native stacks. "
                 "HotSpot %d to %d can be read.",
                 which, OLDEST_JAVA, NEWEST_JAVA);
    free(which);
}

/* The tables are filled in as the library is loaded, and what they point at as the JVM starts. */
static void catch_up(struct jvm *jvm)
{
    if (jvm->stage == STAGE_LOADED && vm_read_exported_layout(&jvm->vm)) {
        jvm->stage = STAGE_KNOWN;
    }
    if (jvm->stage == STAGE_KNOWN && places_open(&jvm->places)) {
        jvm->stage = STAGE_RUNNING;
    }
}

static void *open_jvm(const struct runtime_target *target)
{
    const struct jvm_processor *processor = jvm_processor_of(target->arch);
    if (!processor) {
        runtime_note(target->notes, "Java's frames cannot be read on %s.", target->arch->name);
        return NULL;
    }
    struct jvm *jvm = memory_new(1, sizeof *jvm);
    jvm->vm = (struct vm){.target = target, .processor = processor};
    jvm->places.code.vm = &jvm->vm;
    jvm->places.methods.vm = &jvm->vm;
    catch_up(jvm);
    return jvm;
}

static void close_jvm(void *state)
{
    struct jvm *jvm = state;
    places_release(&jvm->places);
    free(jvm);
}

static enum guide_answer step_through_java(void *state, struct guided_step *step)
{
    struct jvm *jvm = state;
    if (!step->code.module || !module_is_anonymous(step->code.module)) {
        return GUIDE_PASSES;
    }
    uint64_t batch = target_memory_batch(jvm->vm.target->memory);
    if (jvm->stage < STAGE_RUNNING && jvm->tried_batch != batch) {
        jvm->tried_batch = batch;
        catch_up(jvm);
    }
    if (jvm->stage == STAGE_LOADED && jvm->vm.version != 0 &&
        !target_memory_is_gone(jvm->vm.target->memory)) {
        refuse(jvm);
    }
    return jvm->stage == STAGE_RUNNING ? java_frames_step(&jvm->places, step) : GUIDE_PASSES;
}

const struct runtime HOTSPOT_RUNTIME = {
    .name = "Java",
    .markers = {"gHotSpotVMStructs"},
    .open = open_jvm,
    .close = close_jvm,
    .step = step_through_java,
};
