#include "analyzer/doctor/template.h"

#include "model/base/text.h"

#include <ctype.h>
#include <string.h>

static const char *find_fact(const struct doctor_facts *facts, const char *name, size_t length)
{
    return doctor_fact_text(facts, doctor_fact_named((struct span){name, length}));
}

static bool needs_quotes(const char *word)
{
    while (*word && (isalnum((unsigned char)*word) || strchr("._-/@:,", *word))) {
        word++;
    }
    return *word != '\0';
}

static void add_shell_word(struct text *text, const char *word)
{
    const char *quote = needs_quotes(word) ? "'" : "";
    text_add_string(text, quote);
    for (; *word; word++) {
        text_add(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    text_add_string(text, quote);
}

/* `field` follows a "{". Returns whether there was anything to put in its place. */
static bool add_field(struct text *text, const char *field, const struct doctor_facts *facts)
{
    if (*field == '?' || *field == '!') {
        return (find_fact(facts, field + 1, strcspn(field + 1, "}")) != NULL) == (*field == '?');
    }
    bool for_shell = *field == '$';
    const char *name = field + (for_shell || *field == '=');
    size_t length = strcspn(name, "|}");
    const char *value = find_fact(facts, name, length);
    if (value && *field == '=' && needs_quotes(value)) {
        value = NULL;
    }
    if (value && for_shell) {
        add_shell_word(text, value);
    } else if (value) {
        text_add_string(text, value);
    } else if (name[length] == '|') {
        text_add(text, name + length + 1, strcspn(name + length + 1, "}"));
    }
    return value || name[length] == '|';
}

char *template_fill(const char *template, const struct doctor_facts *facts)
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
