#include "collector/runtime/python/python.h"

#include "collector/runtime/python/capture.h"
#include "collector/runtime/python/placement.h"
#include "collector/runtime/python/process_facts.h"

#include <stdlib.h>

struct python {
    struct interpreter interpreter;
    uint64_t watched_in; /* the batch */
    bool counted;        /* the last sample is in a note */
};

static void watch(struct python *python, pid_t tid)
{
    const struct runtime_target *target = python->interpreter.target;
    python_capture_watch(target->python, target->pid, tid, &python->interpreter.build.process);
    python->watched_in = target_memory_batch(target->memory);
}

static void *open_python(const struct runtime_target *target)
{
    struct python_build build;
    struct error unknown;
    if (!python_build_read(&build, target->module, &unknown)) {
        runtime_note(target->notes,
                     "%s holds %s, whose functions cannot be read: we know the releases of CPython "
                     "3.10 to 3.14. Its samples have their native stacks.",
                     module_path(target->module), unknown.cause);
        return NULL;
    }
    build.process.runtime += target->bias;
    struct python *python = memory_new(1, sizeof *python);
    python->interpreter.target = target;
    python->interpreter.build = build;
    python->interpreter.has_own_file = python_is_own_file(module_path(target->module));
    watch(python, target->pid);
    return python;
}

static void close_python(void *state)
{
    struct python *python = state;
    interpreter_release(&python->interpreter);
    free(python);
}

static bool interpret(void *state, const struct runtime_sample *sample, struct call_chain *merged)
{
    struct python *python = state;
    struct interpreter *interpreter = &python->interpreter;
    const struct runtime_target *target = interpreter->target;
    if (sample->frame_count == 0) {
        return false;
    }
    const struct python_stack *stack =
        python_capture_find(target->python, target, &interpreter->build.process, sample);
    /* A process's key is not final until its exec has ended, and the readers may forget it. */
    if (!stack && python->watched_in != target_memory_batch(target->memory)) {
        watch(python, sample->tid);
    }
    enum placement placement =
        python_place(interpreter, python_capture_codes(target->python), stack, sample, merged);
    python->counted &= sample->again;
    if (placement == FRAMES_MISSED && !python->counted) {
        runtime_note_sample(target->notes, python_capture_excuse(target->python));
        python->counted = true;
    }
    merged->lacks_callers = placement == PLACED_CUT;
    return placement == PLACED || placement == PLACED_CUT;
}

const struct runtime PYTHON_RUNTIME = {
    .name = "Python",
    .markers = {"PyEval_EvalCode"},
    .open = open_python,
    .close = close_python,
    .interpret = interpret,
};
