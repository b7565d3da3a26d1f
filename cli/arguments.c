#include "cli/arguments.h"

#include "collector/host/clock.h"
#include "model/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool suggest_help(const struct verb *verb, struct error *err)
{
    return error_remedy(err, "See: profile %s%s--help", verb->name, *verb->name ? " " : "");
}

/* One letter makes another word of a short name, as "wall" is of "all", so a short name must at
 * least start alike. */
static bool may_be_meant(const char *typed, const char *known)
{
    bool starts_alike = typed[0] == known[0];
    return strstr(known, typed) == known ||
           (edit_distance(typed, known) <= 2 && (starts_alike || strlen(known) > 4));
}

static bool refuse_flag(const struct verb *verb, const char *word, struct error *err)
{
    char typed[64] = "";
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    memcpy(typed, name, length < sizeof typed ? length : sizeof typed - 1);
    error_set(err, "unknown option %s", word);
    for (int i = 0; verb_flag(verb, i); i++) {
        const char *known = verb_flag(verb, i)->name;
        if (length > 2 && may_be_meant(typed, known)) {
            return error_remedy(err, "Did you mean --%s?", known);
        }
    }
    return suggest_help(verb, err);
}

/* Finds the flag that `word` names, and the value that is joined to it, if any. */
static struct argument match_flag(const struct verb *verb, const char *word)
{
    for (int i = 0; verb_flag(verb, i); i++) {
        const struct flag *flag = verb_flag(verb, i);
        if (word[1] == flag->letter) {
            return (struct argument){flag, word[2] ? word + 2 : NULL};
        }
        size_t length = strlen(flag->name);
        if (word[1] == '-' && strncmp(word + 2, flag->name, length) == 0) {
            const char *rest = word + 2 + length;
            if (*rest == '\0' || *rest == '=') {
                return (struct argument){flag, *rest ? rest + 1 : NULL};
            }
        }
    }
    return (struct argument){0};
}

/* A list, named like "PID...", may be empty: the shell leaves nothing of a `$(pgrep x)` that finds
 * nothing, and the verb can explain that better than "needs a value" does. */
static bool takes_list(const struct flag *flag)
{
    return strstr(flag->value, "...") != NULL;
}

static bool take_flag(struct arguments *arguments, char ***cursor, struct error *err)
{
    const char *word = **cursor;
    struct argument argument = match_flag(arguments->verb, word);
    const struct flag *flag = argument.flag;
    if (!flag) {
        return refuse_flag(arguments->verb, word, err);
    }
    if (!flag->value && argument.value) {
        error_set(err, "--%s takes no value", flag->name);
        return suggest_help(arguments->verb, err);
    }
    if (flag->value && !argument.value) {
        const char *next = (*cursor)[1];
        if (takes_list(flag) && (!next || (next[0] == '-' && next[1]))) {
            argument.value = "";
        } else if (next) {
            argument.value = *++*cursor;
        } else {
            error_set(err, "--%s needs a value: %s", flag->name, flag->value);
            return suggest_help(arguments->verb, err);
        }
    }
    ARRAY_PUSH(arguments->given, argument);
    return true;
}

bool arguments_parse(struct arguments *arguments, const struct verb *verb, char **words,
                     struct error *err)
{
    *arguments = (struct arguments){.verb = verb, .now_unix_ns = clock_read_ns(CLOCK_REALTIME)};
    for (char **cursor = words; *cursor; cursor++) {
        const char *word = *cursor;
        if (arguments->after_dashes || word[0] != '-' || word[1] == '\0') {
            ARRAY_PUSH(arguments->given, {NULL, word});
        } else if (strcmp(word, "--") == 0) {
            arguments->after_dashes = cursor + 1;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            arguments->wants_help = true;
            return true;
        } else if (!take_flag(arguments, &cursor, err)) {
            return false;
        }
    }
    return true;
}

void arguments_release(struct arguments *arguments)
{
    free(arguments->given.items);
}

bool argument_is(const struct argument *argument, const char *name)
{
    if (!name || !argument->flag) {
        return !name && !argument->flag;
    }
    return strcmp(argument->flag->name, name) == 0;
}

static const struct argument *find_last(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->given.count; i-- > 0;) {
        if (argument_is(&arguments->given.items[i], name)) {
            return &arguments->given.items[i];
        }
    }
    return NULL;
}

bool arguments_has(const struct arguments *arguments, const char *name)
{
    return find_last(arguments, name) != NULL;
}

const char *arguments_string(const struct arguments *arguments, const char *name,
                             const char *fallback)
{
    const struct argument *argument = find_last(arguments, name);
    return argument ? argument->value : fallback;
}

bool arguments_integer(const struct arguments *arguments, const char *name, long lowest,
                       long highest, long *value, struct error *err)
{
    const char *string = arguments_string(arguments, name, NULL);
    if (!string) {
        return true;
    }
    char *end = NULL;
    errno = 0;
    long number = strtol(string, &end, 10);
    if (errno || end == string || *end || number < lowest || number > highest) {
        error_set(err, "--%s cannot be \"%s\"", name, string);
        return error_remedy(err, "Give a whole number from %ld to %ld.", lowest, highest);
    }
    *value = number;
    return true;
}

bool arguments_real(const struct arguments *arguments, const char *name, double lowest,
                    double highest, double *value, struct error *err)
{
    const char *string = arguments_string(arguments, name, NULL);
    if (!string) {
        return true;
    }
    char *end = NULL;
    double number = strtod(string, &end);
    if (end == string || *end || !(number >= lowest && number <= highest)) {
        error_set(err, "--%s cannot be \"%s\"", name, string);
        return error_remedy(err, "Give a number from %.10g to %.10g, without a unit.", lowest,
                            highest);
    }
    *value = number;
    return true;
}

bool arguments_choice(const struct arguments *arguments, const char *name, int *value,
                      struct error *err)
{
    const struct argument *argument = find_last(arguments, name);
    if (!argument) {
        return true;
    }
    const char *choice = argument->flag->value;
    for (int position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (strlen(argument->value) == length && strncmp(argument->value, choice, length) == 0) {
            *value = position;
            return true;
        }
        choice += length;
        choice += strspn(choice, "|");
    }
    error_set(err, "--%s cannot be \"%s\"", name, argument->value);
    return error_remedy(err, "Give one of %s.", argument->flag->value);
}
