/* Finds Flamerig's own server, wherever `profile` was put. */
#pragma once

#include "model/base/error.h"

/* `build` is a value of that knob, or NULL for the optimised one. Returns an absolute path to free,
 * or NULL. Looks at $FLAMERIG_SERVER, then in build/ beside the running program, then in
 * ../libexec/flamerig/. The static build carries the servers instead, and writes the one asked for
 * into `directory`; where that is NULL, it writes nothing and the path is only fit to be shown. */
char *bundled_server_path(const char *build, const char *directory, struct error *err);
/* The native build must be compiled on the machine where it runs, so for that one
 * bundled_server_path writes the source into `directory`, and this command, which has {out_dir},
 * compiles it. NULL for the other builds. */
const char *bundled_server_build_command(const char *build);
