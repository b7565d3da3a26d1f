#include "analyzer/flame/label.h"

#include "analyzer/flame/markup.h"

#include <ctype.h>
#include <string.h>

#define ELLIPSIS "\xe2\x80\xa6"

enum {
    FEWEST_COLUMNS = 3
};

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Just past the bracket that closes the template arguments or parameters which open at `open`; NULL
 * if none open there. */
static const char *arguments_end(const char *name, const char *open)
{
    if ((*open != '<' && *open != '(') || open == name || !is_word(open[-1]) ||
        (open - name >= 8 && strncmp(open - 8, "operator", 8) == 0)) {
        return NULL;
    }
    char close = *open == '<' ? '>' : ')';
    int depth = 0;
    for (const char *at = open; *at; at++) {
        depth += (*at == *open) - (*at == close && at[-1] != '-');
        if (depth == 0) {
            return at + 1;
        }
    }
    return open + strlen(open);
}

static void collapse_arguments(struct text *collapsed, const char *name)
{
    for (const char *at = name; *at;) {
        const char *end = arguments_end(name, at);
        if (!end) {
            text_add_char(collapsed, *at++);
        } else if (*at == '<') {
            text_add_string(collapsed, "<" ELLIPSIS ">");
            at = end;
        } else {
            text_add_string(collapsed, at[1] == ')' ? "()" : "(" ELLIPSIS ")");
            /* Java's return type follows its parameters at once, and goes with them. */
            at = is_word(*end) || *end == '[' ? "" : end;
        }
    }
}

/* A dot ends a package's name only before a capital or after a capitalised word, so `.isra.0` and
 * `libc.so.6` stay whole. */
static bool ends_package(const char *name, const char *at)
{
    if (*at == '.') {
        return isupper((unsigned char)at[1]) || isupper((unsigned char)*name);
    }
    return *at == '/' && isalpha((unsigned char)at[1]);
}

/* What follows the first scope or package; NULL if there is none. */
static const char *after_scope(const char *name)
{
    int depth = 0;
    for (const char *at = name; *at && at[1]; at++) {
        if (strchr("<([{", *at)) {
            depth++;
        } else if (strchr(">)]}", *at)) {
            depth -= depth > 0;
        } else if (depth == 0 && *at == ':' && at[1] == ':' && at[2] != ':') {
            return at[2] ? at + 2 : NULL;
        } else if (depth == 0 && at > name && ends_package(name, at)) {
            return at + 1;
        }
    }
    return NULL;
}

static bool fits(const char *text, size_t columns)
{
    return text[markup_fitting(text, columns)] == '\0';
}

/* A method's name alone could be any class's, so it keeps those last words of the class that fit.
 * `name` is too long as it is. */
static const char *with_last_words(const char *name, const char *method, size_t columns)
{
    size_t excess = markup_columns(name, strlen(name)) - columns;
    for (const char *at = name + markup_fitting(name, excess); at < method; at++) {
        bool starts_word = at > name && (isupper((unsigned char)*at) || at[-1] == '_');
        if (starts_word && fits(at, columns)) {
            return at;
        }
    }
    return method;
}

static void drop_scopes(struct text *label, const char *name, size_t columns)
{
    for (const char *rest = after_scope(name); rest; rest = after_scope(name)) {
        if (!after_scope(rest)) {
            rest = with_last_words(name, rest, columns - 1);
        }
        name = rest;
        if (fits(name, columns - 1)) {
            text_add_format(label, ELLIPSIS "%s", name);
            return;
        }
    }
    size_t length = markup_fitting(name, columns - 1);
    if (fits(name, columns)) {
        text_add_string(label, name);
    } else if (strspn(name, "_") < length) {
        text_add(label, name, length);
        text_add_string(label, ELLIPSIS);
    }
}

void label_fit(struct text *label, const char *name, size_t columns)
{
    text_truncate(label, 0);
    if (fits(name, columns)) {
        text_add_string(label, name);
    } else if (columns >= FEWEST_COLUMNS) {
        struct text collapsed = {0};
        collapse_arguments(&collapsed, name);
        if (fits(text_string(&collapsed), columns)) {
            text_add_string(label, text_string(&collapsed));
        } else {
            drop_scopes(label, text_string(&collapsed), columns);
        }
        text_release(&collapsed);
    }
}
