/* Notes which modules lack names, which names are doubtful, and what to do about it, where enough
 * samples are affected. */
#pragma once

#include "collector/symbolize/module_names.h"

/* `too_many_files` says that the recording reached HELD_FILE_LIMIT. */
void missing_names_note(const struct module_names *modules, size_t count, bool too_many_files,
                        struct profile *profile);
