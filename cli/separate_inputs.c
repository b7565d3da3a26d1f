#include "cli/separate_inputs.h"

#include "cli/inputs.h"
#include "cli/time_span.h"

#include <string.h>

static bool take_flags(struct input_set *inputs, const struct arguments *arguments,
                       struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, "label")) {
            ARRAY_PUSH(inputs->labels, argument->value);
        } else if (argument_is(argument, "symbol") || argument_is(argument, "match")) {
            if (!*argument->value) {
                error_set(err, "--%s is empty", argument->flag->name);
                return error_remedy(err, "Give a name, or leave it out for the usual table.");
            }
            ARRAY_PUSH(inputs->queries, {argument->value, argument_is(argument, "match")});
        }
    }
    if (inputs->labels.count > 0 && inputs->labels.count != inputs->files.count) {
        error_set(err, "the labels number %zu, and the inputs %zu", inputs->labels.count,
                  inputs->files.count);
        return error_remedy(err, "Give one --label for each input, in the same order.");
    }
    input_set_label_files(inputs);
    return true;
}

void separate_inputs_repeat(struct input_set *inputs, const struct arguments *arguments)
{
    size_t count = inputs->files.count == 1 ? time_spans_count(arguments) : 0;
    while (inputs->files.count < count) {
        ARRAY_PUSH(inputs->files, inputs->files.items[0]);
    }
}

bool separate_inputs_load(struct input_set *inputs, const struct arguments *arguments,
                          struct error *err)
{
    separate_inputs_repeat(inputs, arguments);
    size_t spans = time_spans_count(arguments);
    if (spans > 1 && spans != inputs->files.count) {
        error_set(err, "--since and --until give %zu spans for %zu inputs", spans,
                  inputs->files.count);
        return error_remedy(err, "Give one span for all, or one for each input in turn.");
    }
    if (!take_flags(inputs, arguments, err)) {
        return false;
    }
    size_t standard_inputs = 0;
    for (size_t i = 0; i < inputs->files.count; i++) {
        standard_inputs += strcmp(inputs->files.items[i], "-") == 0;
    }
    if (standard_inputs > 1) {
        error_set(err, "standard input is named twice, and can be read only once");
        return error_remedy(err, "Give the other profile as a file, or as <(COMMAND).");
    }
    for (size_t i = 0; i < inputs->files.count; i++) {
        struct profile *profile = inputs_load_span(arguments, inputs->files.items[i], i, err);
        if (!profile) {
            return false;
        }
        ARRAY_PUSH(inputs->profiles, profile);
    }
    return true;
}
