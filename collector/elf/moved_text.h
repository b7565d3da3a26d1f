/* To get huge pages, a program can copy its text to anonymous memory at the same addresses. This
 * tells such a copy from generated code, and gives its addresses back to their file. */
#pragma once

#include "collector/elf/address_space.h"

/* One process's. All zeros is empty. */
struct moved_text {
    /* Where the executable segments of its files belong, whatever is mapped there now. */
    struct address_space segments;
    const struct module *program; /* NULL until its entry point has been mapped */
    uint64_t program_bias;
};

/* Call after the mapping was added to `space`. A copy and the rest of its file come in any order.
 */
void moved_text_follow(struct moved_text *text, struct address_space *space,
                       struct mapping mapping);
/* Replaces the contents of `text`. */
void moved_text_copy(struct moved_text *text, const struct moved_text *source);
/* Leaves it empty. */
void moved_text_release(struct moved_text *text);
