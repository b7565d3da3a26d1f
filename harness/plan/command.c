#include "harness/plan/command.h"

#include "model/base/memory.h"

#include <stdio.h>
#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

enum {
    NESTING_LIMIT = 64
};

static const char *const public_names[] = {
    "address", "port",     "url",     "duration", "connections", "threads",
    "script",  "plan_dir", "out_dir", "netns",    "step_dir",    "rate",
};

/* What the shell is in the middle of, innermost last: ' or " or (. */
struct quoting {
    char open[NESTING_LIMIT];
    size_t depth;
};

static char innermost(const struct quoting *quoting)
{
    return quoting->open[quoting->depth];
}

static bool starts_comment(const struct quoting *quoting, const char *command, const char *cursor)
{
    return *cursor == '#' && innermost(quoting) != '\'' && innermost(quoting) != '"' &&
           (cursor == command || strchr(" \t\n;", cursor[-1]));
}

/* Follows the shell over one piece of the command, and returns that piece's length. */
static size_t follow(struct quoting *quoting, const char *cursor)
{
    char inside = innermost(quoting);
    if (cursor[0] == (inside == '(' ? ')' : inside)) {
        quoting->depth--;
        return 1;
    }
    if (inside == '\'') {
        return 1;
    }
    if (cursor[0] == '\\' && cursor[1]) {
        return 2;
    }
    size_t length = strncmp(cursor, "$(", 2) == 0 ? 2 : 1;
    bool opens = length == 2 || (inside != '"' && strchr("'\"(", cursor[0]));
    if (opens && quoting->depth + 1 < NESTING_LIMIT) {
        quoting->open[++quoting->depth] = cursor[length - 1];
    }
    return length;
}

static void add_quoted(struct text *command, const char *value, char inside)
{
    bool plain = *value && value[strspn(value, LETTERS "0123456789@%+=:,./-")] == '\0';
    bool needs_quotes = !plain && inside != '\'' && inside != '"';
    text_add_string(command, needs_quotes ? "'" : "");
    for (; *value; value++) {
        if (inside == '"' && strchr("\"\\$`", *value)) {
            text_add_char(command, '\\');
        } else if (inside != '"' && *value == '\'') {
            text_add_string(command, "'\\'");
        }
        text_add_char(command, *value);
    }
    text_add_string(command, needs_quotes ? "'" : "");
}

void command_add_word(struct text *command, const char *value)
{
    add_quoted(command, value, '\0');
}

/* The length of the name in a "{name}" at the cursor; 0 if there is none. */
static size_t name_length(const char *command, const char *cursor)
{
    if (*cursor != '{' || (cursor > command && strchr("$%", cursor[-1]))) {
        return 0;
    }
    size_t length = strspn(cursor + 1, LETTERS);
    return cursor[length + 1] == '}' ? length : 0;
}

static const char *find_value(const struct placeholder *values, const char *name, size_t length)
{
    for (; length > 0 && values->name; values++) {
        if (strlen(values->name) == length && strncmp(values->name, name, length) == 0) {
            return values->value;
        }
    }
    return NULL;
}

void command_fill(struct text *filled, const char *command, const struct placeholder *values)
{
    struct quoting quoting = {0};
    for (const char *cursor = command; *cursor;) {
        size_t length = name_length(command, cursor);
        const char *value = find_value(values, cursor + 1, length);
        if (value) {
            add_quoted(filled, value, innermost(&quoting));
            cursor += length + 2;
        } else {
            length = starts_comment(&quoting, command, cursor) ? strcspn(cursor, "\n")
                                                               : follow(&quoting, cursor);
            text_add(filled, cursor, length);
            cursor += length;
        }
    }
}

static const char *misspelling_of(const char *name)
{
    const char *meant = NULL;
    for (size_t i = 0; i < COUNT_OF(public_names); i++) {
        if (strcmp(name, public_names[i]) == 0) {
            return NULL;
        }
        if (edit_distance(name, public_names[i]) <= (strlen(public_names[i]) > 4 ? 2U : 1U)) {
            meant = public_names[i];
        }
    }
    return meant;
}

bool command_check(const char *command, struct error *err)
{
    for (const char *cursor = command; (cursor = strchr(cursor, '{')); cursor++) {
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)name_length(command, cursor), cursor + 1);
        const char *meant = misspelling_of(name);
        if (meant) {
            error_set(err, "{%s} is not filled in", name);
            return error_remedy(err, "Did you mean {%s}?", meant);
        }
    }
    return true;
}
