/* An advisory lock on an open file or directory. */
#pragma once

#include <stdbool.h>

/* Takes it for ourselves. Fails if another process still has it after five seconds. */
bool file_lock_await(int file);
