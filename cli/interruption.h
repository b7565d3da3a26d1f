/* Ctrl-C, SIGTERM and a hang-up, for a verb that saves what it has before it ends. */
#pragma once

#include <stdbool.h>

/* A script's background job starts with SIGINT ignored, and is still stopped by it. Under nohup,
 * a hang-up stays ignored. */
void interruption_catch(void);
/* For the time before a command is forked, which inherits what is ignored. */
void interruption_catch_unless_ignored(void);
bool interruption_has_come(void);
