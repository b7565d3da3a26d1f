#include "analyzer/read/json/values.h"

#include "analyzer/read/input/limits.h"
#include "model/base/span.h"

#include <math.h>

size_t index_of(const json_t *value, size_t count)
{
    double number = json_number_value(value);
    bool fits =
        json_is_number(value) && number >= 0 && number < (double)count && number == floor(number);
    return fits ? (size_t)number : NO_INDEX;
}

const char *string_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

int32_t id_of(const json_t *value)
{
    struct span digits = span_of(string_of(value));
    uint64_t number = index_of(value, INT32_MAX);
    span_to_number(span_take(&digits, is_digit), json_is_string(value) ? &number : &(uint64_t){0});
    return number <= INT32_MAX ? (int32_t)number : 0;
}

bool intern_function(struct profile *profile, const json_t *value, uint32_t *name,
                     struct error *err)
{
    if (json_string_length(value) > LIMIT_NAME) {
        return limit_refuse_name(err);
    }
    *name = profile_intern_string(profile, *string_of(value) ? string_of(value) : "(anonymous)");
    return true;
}
