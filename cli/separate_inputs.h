/* Loads the inputs of the verbs that keep them apart, with --label, --symbol and --match. */
#pragma once

#include "analyzer/output/input_set.h"
#include "cli/arguments.h"

/* Names a lone input again for each further span of --since and --until. */
void separate_inputs_repeat(struct input_set *inputs, const struct arguments *arguments);
/* `inputs->files` must be filled in. Release the set even after a failure. */
bool separate_inputs_load(struct input_set *inputs, const struct arguments *arguments,
                          struct error *err);
