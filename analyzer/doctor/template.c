#include "analyzer/doctor/rules.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *find_fact(const struct profile *facts, const char *key, size_t length)
{
    char *whole = string_format("%.*s", (int)length, key);
    const char *value = facts_get(&facts->facts, whole);
    free(whole);
    return value;
}

bool condition_holds(const char *condition, const struct profile *facts)
{
    size_t length = strcspn(condition, "=>");
    const char *value = find_fact(facts, condition, length);
    const char *operand = condition + length + 1;
    if (!value) {
        return false;
    }
    return condition[length] == '=' ? fnmatch(operand, value, FNM_EXTMATCH) == 0
                                    : strtod(value, NULL) > strtod(operand, NULL);
}

static void add_shell_word(struct text *text, const char *word)
{
    const char *odd = word;
    while (*odd && (isalnum((unsigned char)*odd) || strchr("._-/@:", *odd))) {
        odd++;
    }
    text_add_string(text, *odd ? "'" : "");
    for (; *word; word++) {
        text_add(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    text_add_string(text, *odd ? "'" : "");
}

/* `field` follows a "{". Returns whether there was anything to put in its place. */
static bool add_field(struct text *text, const char *field, const struct profile *facts)
{
    if (*field == '?') {
        return find_fact(facts, field + 1, strcspn(field + 1, "}")) != NULL;
    }
    bool for_shell = *field == '$';
    const char *key = field + for_shell;
    size_t length = strcspn(key, "|}");
    const char *value = find_fact(facts, key, length);
    if (value && for_shell) {
        add_shell_word(text, value);
    } else if (value) {
        text_add_string(text, value);
    } else if (key[length] == '|') {
        text_add(text, key + length + 1, strcspn(key + length + 1, "}"));
    }
    return value || key[length] == '|';
}

char *template_fill(const char *template, const struct profile *facts)
{
    struct text text = {0};
    text_add(&text, "", 0);
    size_t part_start = 0;
    bool part_is_whole = true;
    for (const char *at = template; at && *at; at++) {
        if (*at == '{') {
            part_is_whole &= add_field(&text, at + 1, facts);
            at = strchr(at, '}');
        } else if (at[0] == '<' && at[1] == '<') {
            part_start = text.length;
            part_is_whole = true;
            at++;
        } else if (at[0] == '>' && at[1] == '>') {
            text_truncate(&text, part_is_whole ? text.length : part_start);
            at++;
        } else {
            text_add_char(&text, *at);
        }
    }
    return text.bytes;
}
