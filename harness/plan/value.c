#include "harness/plan/value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool choices_have(const char *choices, const char *value)
{
    while (*choices) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(value) && strncmp(choices, value, length) == 0) {
            return true;
        }
        choices += length;
        choices += strspn(choices, "|");
    }
    return false;
}

bool is_number_with_unit(const char *value, long lowest, long highest, const char *units)
{
    char *end = NULL;
    long number = strtol(value, &end, 10);
    return isdigit((unsigned char)value[0]) && number >= lowest && number <= highest &&
           (*end == '\0' || choices_have(units, end + strspn(end, " ")));
}

bool is_whole_number(const char *value, long lowest, long highest)
{
    return is_number_with_unit(value, lowest, highest, "");
}
