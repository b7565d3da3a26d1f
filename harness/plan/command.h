/* Shell commands with {placeholders}. A value that is filled in stays text, however the plan has
 * quoted its place. */
#pragma once

#include "model/base/text.h"

/* A table of these ends with a NULL name. */
struct placeholder {
    const char *name;
    const char *value;
};

/* Appends the command. Braces around any other word, and ${name}, belong to the shell. */
void command_fill(struct text *filled, const char *command, const struct placeholder *values);
/* Appends the value as one word of a command. */
void command_add_word(struct text *command, const char *value);
/* Refuses a misspelt placeholder, such as {adress}. */
bool command_check(const char *command, struct error *err);
