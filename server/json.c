#include "server/json.h"

#include <stdbool.h>

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

static void write_escape(struct buffer *output, unsigned char byte)
{
    static const char digits[] = "0123456789abcdef";
    const char escape[] = {'\\', 'u', '0', '0', digits[byte >> 4], digits[byte & 15]};
    buffer_add(output, escape, sizeof escape);
}

static void write_string(struct buffer *output, const char *string)
{
    buffer_add_string(output, "\"");
    while (*string) {
        size_t plain = 0;
        while (!needs_escape((unsigned char)string[plain])) {
            plain++;
        }
        buffer_add(output, string, plain);
        string += plain;
        if (*string) {
            write_escape(output, (unsigned char)*string++);
        }
    }
    buffer_add_string(output, "\"");
}

void json_write_object(struct buffer *output, const struct json_member *members, size_t count)
{
    buffer_add_string(output, "{");
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            buffer_add_string(output, ",");
        }
        write_string(output, members[i].name);
        buffer_add_string(output, ":");
        write_string(output, members[i].value);
    }
    buffer_add_string(output, "}");
}
