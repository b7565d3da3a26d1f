/* What goes to standard error: errors, notes and the progress bar. Control bytes in a message are
 * shown escaped, since names come from files and processes that we do not trust. */
#pragma once

#include "model/base/error.h"

#include <stdio.h>

/* Only on a terminal, and never under NO_COLOR. The progress bar follows the same rule. */
bool terminal_has_colour(FILE *stream);

/* Prints the cause and the remedy, and returns EXIT_ERROR. */
int terminal_fail(const struct error *err);
/* Prints as terminal_fail does, for something that we carry on without. */
void terminal_warn(const struct error *err);
/* Prints a message and a newline. */
void terminal_say(const char *format, ...) PRINTF_LIKE(1);

/* Redraws the bar; a negative fraction leaves only the label. Any other output of this file
 * erases it. */
void terminal_progress(double fraction, const char *label);
void terminal_erase_progress(void);

/* Flushes standard output, and fails if any of it was lost. A pipe that its reader closed, as
 * `head` does, is not a failure. */
bool terminal_finish_output(struct error *err);
