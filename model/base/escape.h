/* Makes untrusted bytes safe for a destination, such as a terminal, a table or XML. Each
 * destination has a list of rules, which say what characters it cannot take and how to spell them.
 */
#pragma once

#include "model/base/unicode.h"

enum escape_style {
    ESCAPE_END,        /* ends a list of rules */
    ESCAPE_HEX_BYTES,  /* each byte as "\xNN" */
    ESCAPE_CODE_POINT, /* the character as "\uNNNN" */
    ESCAPE_SHIFT,      /* each byte as the character `base` plus its value */
    ESCAPE_REPLACE,    /* the character as `replacement` */
};

struct escape_rule {
    /* Code points, or UNICODE_INVALID. Printable ASCII is never escaped. */
    uint32_t first;
    uint32_t last;
    enum escape_style style;
    uint32_t base;
    const char *replacement;
};

/* Appends the bytes. A character follows the first rule that covers it, or else is copied. */
void escape_add(struct text *text, struct span bytes, const struct escape_rule *rules);
