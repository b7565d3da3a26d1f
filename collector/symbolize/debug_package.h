/* Says how to get the debug symbols of a file, on the system that it belongs to. */
#pragma once

#include "model/base/text.h"

/* Appends an instruction such as "install nginx-dbgsym". `root` is the target's directory. */
void debug_package_advise(int root, const char *path, struct text *advice);
