/* Ctrl-C, SIGTERM and a hang-up, for a verb that saves what it has before it ends. */
#pragma once

#include <stdbool.h>

void interruption_catch(void);
bool interruption_has_come(void);
