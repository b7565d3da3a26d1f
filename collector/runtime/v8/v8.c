#include "collector/runtime/v8/v8.h"

#include "collector/runtime/v8/step.h"

static void *open_v8(const struct runtime_target *target)
{
    struct v8_layout layout;
    struct v8_builtins builtins;
    struct text why = {0};
    if (!v8_processor_find(target->arch->elf_machine)) {
        text_add_format(&why, "we do not know V8 on %s", target->arch->name);
    } else if (v8_layout_read(&layout, target->module, &why)) {
        if (v8_builtins_find(&builtins, target->module)) {
            return v8_reader_new(target, &layout, &builtins);
        }
        text_add_string(&why, "V8's builtins are not to be found in it");
    }
    runtime_note(target->notes,
                 "The JavaScript of %s is not shown, because %s. Its samples have their native "
                 "stacks. To name its functions, start node with --perf-basic-prof.",
                 module_path(target->module), text_string(&why));
    text_release(&why);
    return NULL;
}

static void close_v8(void *state)
{
    v8_reader_free(state);
}

static enum guide_answer step_v8(void *state, struct guided_step *step)
{
    return v8_step(state, step);
}

const struct runtime V8_RUNTIME = {
    .name = "node",
    .markers = {"v8dbg_SmiTag"},
    .open = open_v8,
    .close = close_v8,
    .step = step_v8,
};
