/* The one spelling of a function's name, whichever tool or compiler it came from. */
#pragma once

#include "model/base/text.h"

/* Replaces `name` with the symbol demangled, and without Rust's hash or a trailing C++ parameter
 * list. A `;` becomes `:`. The symbol must not lie within `name`. */
void name_from_symbol(struct text *name, const char *symbol, size_t length);

/* The length of the symbol without a version such as "@@GLIBC_2.14". */
size_t name_without_version(const char *symbol, size_t length);

/* Replaces `name` with "[basename]", which stands for an address without a symbol in that file.
 * A path in brackets, such as "[vdso]", stays as it is; an empty one gives "[unknown]". */
void name_from_path(struct text *name, const char *path, size_t length);

/* Whether it is spelled as a mangled symbol of C++ or Rust. */
bool name_is_mangled(const char *name);
