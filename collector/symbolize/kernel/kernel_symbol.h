/* How the kernel's symbols are shown, whichever way they were found. */
#pragma once

#include "model/profile.h"

/* Whether the symbol marks the padding before a function. That never runs, but it is the return
 * address of a call that ends the previous function. */
bool kernel_symbol_is_padding(const char *name);
/* Of several names at one address the first is shown, but any other is preferred to a weak alias.
 */
bool kernel_symbol_is_weak_alias(const char *name);

/* Whether the frame's symbol is surely in the kernel's own image. The kernel gives no module for
 * the code that BPF generates either, but it begins all such names with "bpf_". */
bool kernel_symbol_is_in_image(const struct profile *profile, const struct frame *frame);

/* `module` is in brackets, or NULL where none was given. */
struct frame kernel_symbol_frame(struct profile *profile, const char *name, const char *module);
