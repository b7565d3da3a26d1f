#include "cli/columns.h"

#include "analyzer/write/trust.h"
#include "cli/inputs.h"
#include "cli/summary.h"
#include "cli/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

bool columns_load(struct columns *columns, const struct arguments *arguments, struct error *err)
{
    size_t standard_inputs = 0;
    for (size_t i = 0; i < columns->files.count; i++) {
        standard_inputs += strcmp(columns->files.items[i], "-") == 0;
    }
    if (standard_inputs > 1) {
        error_set(err, "standard input is named twice, and can be read only once");
        return error_remedy(err, "Give the other profile as a file, or as <(COMMAND).");
    }
    for (size_t i = 0; i < columns->files.count; i++) {
        struct profile *profile = inputs_load(arguments, columns->files.items[i], err);
        if (!profile) {
            return false;
        }
        ARRAY_PUSH(columns->profiles, profile);
    }
    return true;
}

void columns_release(struct columns *columns)
{
    for (size_t i = 0; i < columns->profiles.count; i++) {
        profile_free(columns->profiles.items[i]);
    }
    free(columns->profiles.items);
    free(columns->files.items);
}

const char *columns_short_name(const struct columns *columns, size_t index)
{
    const char *path = columns->files.items[index];
    if (strcmp(path, "-") == 0) {
        return "standard input";
    }
    const char *rest = path;
    for (const char *slash = strchr(rest, '/'); slash; slash = strchr(rest, '/')) {
        for (size_t i = 0; i < columns->files.count; i++) {
            if (strncmp(columns->files.items[i], path, (size_t)(slash + 1 - path)) != 0) {
                return rest;
            }
        }
        rest = slash + 1;
    }
    return rest;
}

static struct text named_trust_line(const struct columns *columns, size_t index)
{
    struct text line = {0};
    if (columns->profiles.count > 1) {
        text_add_format(&line, "%s: ", columns->files.items[index]);
    }
    trust_line(columns->profiles.items[index], &line);
    return line;
}

void columns_print_trust(const struct columns *columns)
{
    fflush(stdout);
    for (size_t i = 0; i < columns->profiles.count; i++) {
        struct text line = named_trust_line(columns, i);
        terminal_say("%s", text_string(&line));
        text_release(&line);
        summary_print_notes(columns->profiles.items[i]);
    }
}

void columns_write_trust(const struct columns *columns, enum format format)
{
    for (size_t i = 0; format == FORMAT_MARKDOWN && i < columns->profiles.count; i++) {
        const struct profile *profile = columns->profiles.items[i];
        struct text line = named_trust_line(columns, i);
        text_add_char(&line, '.');
        for (size_t j = 0; j < profile->notes.count; j++) {
            text_add_format(&line, " %s", profile->notes.items[j]);
        }
        table_write_line(text_string(&line), format, stdout);
        text_release(&line);
    }
}

void columns_remark(enum format format, const char *sentence, ...)
{
    char *line = NULL;
    va_list values;
    va_start(values, sentence);
    int length = vasprintf(&line, sentence, values);
    va_end(values);
    if (length < 0) {
        out_of_memory();
    }
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        table_write_line(line, format, stdout);
    } else {
        terminal_say("%s", line);
    }
    free(line);
}
