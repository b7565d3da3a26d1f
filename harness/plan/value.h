/* The forms that a setting's value can take. */
#pragma once

#include <stdbool.h>

/* Whether the value is one of "first|second|...". */
bool choices_have(const char *choices, const char *value);
bool is_whole_number(const char *value, long lowest, long highest);
/* As is_whole_number, with or without one of the `units`, which are given as choices. */
bool is_number_with_unit(const char *value, long lowest, long highest, const char *units);
