#include "analyzer/output/json.h"

#include "model/base/escape.h"

#include <math.h>

/* jansson escapes control characters itself, but needs valid UTF-8. */
static const struct escape_rule JSON_RULES[] = {
    {UNICODE_INVALID, UNICODE_INVALID, .style = ESCAPE_HEX_BYTES},
    {0},
};

json_t *json_of_bytes(const char *string)
{
    if (!string) {
        return json_null();
    }
    struct text valid = {0};
    escape_add(&valid, span_of(string), JSON_RULES);
    json_t *value = json_string_nocheck(text_string(&valid));
    text_release(&valid);
    return value;
}

json_t *json_of_real(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_of_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *json_of_strings(const char *const *strings, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(array, json_of_bytes(strings[i]));
    }
    return array;
}

void json_write(json_t *value, FILE *stream)
{
    /* ASCII only, so that no control character reaches a terminal. */
    json_dumpf(value, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    fputc('\n', stream);
    json_decref(value);
}
