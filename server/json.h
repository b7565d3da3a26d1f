/* As much of JSON as the benchmark asks for: an object whose values are strings. */
#pragma once

#include "server/buffer.h"

struct json_member {
    const char *name;
    const char *value;
};

void json_write_object(struct buffer *output, const struct json_member *members, size_t count);
