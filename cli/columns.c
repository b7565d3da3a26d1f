#include "cli/columns.h"

#include "analyzer/output/trust.h"
#include "analyzer/query/near_name.h"
#include "cli/inputs.h"
#include "cli/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *short_name(const struct columns *columns, size_t index)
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

static bool take_flags(struct columns *columns, const struct arguments *arguments,
                       struct error *err)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const struct argument *argument = &arguments->given.items[i];
        if (argument_is(argument, "label")) {
            ARRAY_PUSH(columns->labels, argument->value);
        } else if (argument_is(argument, "symbol") || argument_is(argument, "match")) {
            if (!*argument->value) {
                error_set(err, "--%s is empty", argument->flag->name);
                return error_remedy(err, "Give a name, or leave it out for the usual table.");
            }
            ARRAY_PUSH(columns->queries, {argument->value, argument_is(argument, "match")});
        }
    }
    if (columns->labels.count > 0 && columns->labels.count != columns->files.count) {
        error_set(err, "the labels number %zu, and the inputs %zu", columns->labels.count,
                  columns->files.count);
        return error_remedy(err, "Give one --label for each input, in the same order.");
    }
    for (size_t i = columns->labels.count; i < columns->files.count; i++) {
        ARRAY_PUSH(columns->labels, short_name(columns, i));
    }
    return true;
}

bool columns_load(struct columns *columns, const struct arguments *arguments, struct error *err)
{
    if (!take_flags(columns, arguments, err)) {
        return false;
    }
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
    free(columns->labels.items);
    free(columns->queries.items);
}

static struct text named_trust_line(const struct columns *columns, size_t index)
{
    struct text line = {0};
    if (columns->profiles.count > 1) {
        text_add_format(&line, "%s: ", columns->labels.items[index]);
    }
    trust_line(columns->profiles.items[index], &line);
    return line;
}

static bool all_have_note(const struct columns *columns, const char *note)
{
    for (size_t i = 0; i < columns->profiles.count; i++) {
        const struct profile *profile = columns->profiles.items[i];
        size_t same = 0;
        while (same < profile->notes.count && strcmp(profile->notes.items[same], note) != 0) {
            same++;
        }
        if (same == profile->notes.count) {
            return false;
        }
    }
    return true;
}

/* A note that all of several profiles have is said once, at the end. */
static void tell_trust(const struct columns *columns, void (*say)(const char *, const char *))
{
    bool several = columns->profiles.count > 1;
    for (size_t i = 0; i < columns->profiles.count; i++) {
        const struct profile *profile = columns->profiles.items[i];
        struct text line = named_trust_line(columns, i);
        say("", text_string(&line));
        text_release(&line);
        for (size_t j = 0; j < profile->notes.count; j++) {
            if (!several || !all_have_note(columns, profile->notes.items[j])) {
                say("  ", profile->notes.items[j]);
            }
        }
    }
    for (size_t j = 0; several && j < columns->profiles.items[0]->notes.count; j++) {
        const char *note = columns->profiles.items[0]->notes.items[j];
        if (all_have_note(columns, note)) {
            say("", note);
        }
    }
}

static void say_on_terminal(const char *indent, const char *line)
{
    terminal_say("%s%s", indent, line);
}

static void say_in_markdown(const char *indent, const char *line)
{
    (void)indent;
    table_write_line(line, FORMAT_MARKDOWN, stdout);
}

void columns_print_trust(const struct columns *columns)
{
    fflush(stdout);
    tell_trust(columns, say_on_terminal);
}

void columns_write_trust(const struct columns *columns, enum format format)
{
    if (format == FORMAT_MARKDOWN) {
        tell_trust(columns, say_in_markdown);
    }
}

void columns_remark(enum format format, const char *sentence, ...)
{
    va_list values;
    va_start(values, sentence);
    char *line = string_format_list(sentence, values);
    va_end(values);
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        table_write_line(line, format, stdout);
    } else {
        terminal_say("%s", line);
    }
    free(line);
}

void columns_warn(enum format format, const char *sentence)
{
    fflush(stdout);
    terminal_say("Warning: %s", sentence);
    if (format == FORMAT_MARKDOWN) {
        columns_remark(format, "Warning: %s", sentence);
    }
}

void columns_explain_absence(const struct columns *columns, const char *name, enum format format)
{
    const char *near = NULL;
    bool blind = true;
    for (size_t i = 0; i < columns->profiles.count; i++) {
        near = near ? near : near_name(columns->profiles.items[i], name);
        blind &= kernel_blindness(columns->profiles.items[i]) != NULL;
    }
    if (near) {
        columns_remark(format, "No sample holds %s: did you mean %s?", name, near);
    } else if (blind) {
        columns_remark(format,
                       "No sample holds %s. If it is in the kernel, it cannot be seen without "
                       "kernel stacks.",
                       name);
    }
}
