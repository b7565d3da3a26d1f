/* Saves a profile in the form that the file's name asks for: .svg, .folded or .pb.gz. */
#pragma once

#include "model/profile.h"

/* Whether the name is one of those, and the file can be written. */
bool save_check(const char *path, struct error *err);
/* An existing file is kept as PATH.old. */
bool save_profile(const struct profile *profile, const char *path, struct error *err);
