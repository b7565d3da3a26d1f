/* Saves a profile in the form that the file's name asks for, such as .svg or .pb.gz. */
#pragma once

#include "model/profile.h"

enum save_form {
    SAVE_UNKNOWN,
    SAVE_SVG,
    SAVE_FOLDED,
    SAVE_PPROF,
    SAVE_TRACE,
    SAVE_SPEEDSCOPE,
};

enum save_form save_form_of(const char *path);
/* The ending that names the form, such as ".pb.gz"; otherwise the path's end. */
const char *save_ending_of(const char *path);

/* Whether the name is one of those, and the file can be written. "-" and the names under /dev
 * have no ending, and get the SVG. */
bool save_check(const char *path, struct error *err);
/* An existing file is kept as PATH.old. Stacks too deep to be read back are cut. */
bool save_profile(const struct profile *profile, const char *path, struct error *err);
/* The same, whatever the name. */
bool save_profile_as(const struct profile *profile, enum save_form form, const char *path,
                     struct error *err);
