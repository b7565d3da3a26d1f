#include "analyzer/output/printable.h"

#include "model/base/escape.h"

static const struct escape_rule PRINTABLE_RULES[] = {
    {0x00, 0x9f, .style = ESCAPE_HEX_BYTES},     /* control characters */
    {0x2028, 0x202e, .style = ESCAPE_HEX_BYTES}, /* line separators, and changes of direction */
    {0x2066, 0x2069, .style = ESCAPE_HEX_BYTES}, /* more changes of direction */
    {UNICODE_INVALID, UNICODE_INVALID, .style = ESCAPE_HEX_BYTES},
    {0},
};

void printable_add(struct text *text, const char *string)
{
    escape_add(text, span_of(string), PRINTABLE_RULES);
}
