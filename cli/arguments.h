/* A command line, checked against a verb's flags. Flags are asked for by their long name. */
#pragma once

#include "cli/verb.h"
#include "model/base/error.h"
#include "model/base/memory.h"

#include <stdint.h>

struct argument {
    const struct flag *flag; /* NULL for an operand */
    const char *value;       /* NULL for a switch */
};

struct arguments {
    const struct verb *verb;
    ARRAY(struct argument) given; /* in the order typed; includes `after_dashes` as operands */
    char **after_dashes;          /* what follows "--", ending with NULL; NULL without "--" */
    bool wants_help;
    uint64_t now_unix_ns; /* from which every "10m ago" counts */
};

/* `words` ends with NULL and must outlive the result. Release the result even after a failure. */
bool arguments_parse(struct arguments *arguments, const struct verb *verb, char **words,
                     struct error *err);
void arguments_release(struct arguments *arguments);

/* Whether this one is the named flag, or an operand where `name` is NULL. */
bool argument_is(const struct argument *argument, const char *name);
bool arguments_has(const struct arguments *arguments, const char *name);
/* The last value given, or `fallback`. */
const char *arguments_string(const struct arguments *arguments, const char *name,
                             const char *fallback);

/* These leave `value` as it is when the flag was not given. Bounds are inclusive. */
bool arguments_integer(const struct arguments *arguments, const char *name, long lowest,
                       long highest, long *value, struct error *err);
bool arguments_real(const struct arguments *arguments, const char *name, double lowest,
                    double highest, double *value, struct error *err);
/* For a flag whose value is named like "text|csv|json": gives the position of the one chosen. */
bool arguments_choice(const struct arguments *arguments, const char *name, int *value,
                      struct error *err);
