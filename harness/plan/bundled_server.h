/* Finds Flamerig's own server, wherever `profile` was put. */
#pragma once

#include "model/base/error.h"

/* Returns an absolute path to free, or NULL. Looks at $FLAMERIG_SERVER, then in build/ beside the
 * running program, then in ../libexec/flamerig/. The static build carries the servers instead,
 * and writes the one asked for into `directory`; where that is NULL, it writes nothing and the
 * path is only fit to be shown. */
char *bundled_server_path(bool unoptimised, const char *directory, struct error *err);
