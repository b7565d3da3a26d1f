/* A plan looks like INI, but no INI library reads it: a command keeps its " ;" and "#", may be of
 * any length and runs over several lines, and a step may be an empty section. */
#include "harness/plan/plan.h"

#include "harness/plan/encoding.h"
#include "harness/plan/key.h"
#include "harness/plan/value.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

enum {
    KEY_LIMIT = 160
};

struct parser {
    struct plan *plan;
    struct section *section;
    int line;
    size_t key_indent;     /* of the last setting */
    bool may_be_continued; /* no blank line or section has come since it */
};

bool plan_blame(const struct plan *plan, int line, struct error *err)
{
    return error_prefix(err, "%s, line %d", plan->path, line);
}

const struct setting *section_setting(const struct section *section, const char *key)
{
    for (size_t i = section->settings.count; i-- > 0;) {
        if (strcmp(section->settings.items[i].key, key) == 0) {
            return &section->settings.items[i];
        }
    }
    return NULL;
}

static char *trim(char *string)
{
    string += strspn(string, BLANKS);
    for (size_t length = strlen(string); length > 0 && strchr(BLANKS, string[length - 1]);) {
        string[--length] = '\0';
    }
    return string;
}

static char *without_comment(char *value)
{
    for (char *mark = value; (mark = strpbrk(mark, ";#")); mark++) {
        if (mark == value || strchr(BLANKS, mark[-1])) {
            *mark = '\0';
            break;
        }
    }
    return trim(value);
}

static char *without_quotes(char *value)
{
    bool quoted = *value && strchr("\"'", *value);
    char *closing = quoted ? strchr(value + 1, *value) : NULL;
    if (!closing || closing[1]) {
        return value;
    }
    *closing = '\0';
    return value + 1;
}

static bool add_step(struct parser *parser, const char *name, struct error *err)
{
    struct plan *plan = parser->plan;
    if (!*name || strlen(name) > STEP_NAME_LIMIT) {
        error_set(err, "a step needs a name, of at most %d bytes", STEP_NAME_LIMIT);
        return error_remedy(err, "Write it as [step No netfilter].");
    }
    if (plan->steps.count == PLAN_STEP_LIMIT) {
        error_set(err, "a plan may have at most %d steps", PLAN_STEP_LIMIT);
        return error_remedy(err, "Split it into several plans.");
    }
    for (size_t i = 0; i < plan->steps.count; i++) {
        if (strcmp(plan->steps.items[i].name, name) == 0) {
            error_set(err, "the step \"%s\" is also on line %d", name, plan->steps.items[i].line);
            return error_remedy(err, "Give each step a name of its own.");
        }
    }
    ARRAY_PUSH(plan->steps, (struct section){.name = string_copy(name), .line = parser->line});
    parser->section = &plan->steps.items[plan->steps.count - 1];
    return true;
}

/* The bracket that only a comment follows, so that a name may hold brackets of its own. */
static char *closing_bracket(char *line)
{
    char *bracket = line;
    while ((bracket = strchr(bracket + 1, ']'))) {
        if (strchr(";#", bracket[1 + strspn(bracket + 1, BLANKS)])) {
            break;
        }
    }
    return bracket;
}

static bool open_section(struct parser *parser, char *line, struct error *err)
{
    parser->may_be_continued = false;
    char *bracket = closing_bracket(line);
    if (!bracket) {
        error_set(err, "\"%s\" does not end with ]", line);
        return error_remedy(err, "A section is [experiment] or [step NAME], on a line of its own.");
    }
    *bracket = '\0';
    char *name = trim(line + 1);
    if (strncasecmp(name, "step", 4) == 0 && strchr(BLANKS, name[4])) {
        return add_step(parser, without_quotes(trim(name + 4)), err);
    }
    if (strcasecmp(name, "experiment") != 0) {
        error_set(err, "unknown section [%s]", name);
        return error_remedy(err, "A section is [experiment] or [step NAME].");
    }
    parser->section = &parser->plan->experiment;
    return true;
}

/* Leaves `key` empty unless the line is a setting: a name, then = or : before any comment. */
static void read_key(const char *line, char key[KEY_LIMIT])
{
    snprintf(key, KEY_LIMIT, "%s", line);
    char *separator = strpbrk(without_comment(key), "=:");
    *(separator && *line != '[' ? separator : key) = '\0';
    for (char *letter = trim(key); *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
}

static bool check_version(const char *value, struct error *err)
{
    if (is_whole_number(value, 1, PLAN_VERSION)) {
        return true;
    }
    error_set(err, "this is a plan of version %s, and we read version %d", value, PLAN_VERSION);
    return error_remedy(err, "Use a newer Flamerig.");
}

static bool check_key_allowed(const struct parser *parser, const char *name, struct error *err)
{
    const struct key *key = key_find(name);
    if (!key) {
        return key_unknown(name, err);
    }
    if ((key->flags & KEY_WHOLE_PLAN) && parser->section != &parser->plan->experiment) {
        error_set(err, "%s cannot differ from step to step", name);
        return error_remedy(err, "Move it to [experiment].");
    }
    const struct setting *earlier = section_setting(parser->section, name);
    if (earlier && !(key->flags & KEY_ADDS)) {
        error_set(err, "%s is already set on line %d", name, earlier->line);
        return error_remedy(err, "Remove one of the two, or start a new [step NAME] between them.");
    }
    if (parser->section->settings.count == PLAN_SETTING_LIMIT) {
        error_set(err, "a section may have at most %d settings", PLAN_SETTING_LIMIT);
        return error_remedy(err, "Move some of them into a script, and name that in setup.");
    }
    return true;
}

static bool add_setting(struct parser *parser, const char *name, char *line, struct error *err)
{
    if (!*name) {
        error_set(err, "\"%.200s\" is not a setting", line);
        return error_remedy(err, "Write KEY = VALUE. A comment starts with ; or #.");
    }
    if (!parser->section) {
        error_set(err, "%s is set before any section", name);
        return error_remedy(err, "Start the plan with [experiment].");
    }
    char *value = trim(line + strcspn(line, "=:") + 1);
    if (strcmp(name, "version") == 0) {
        return check_version(without_comment(value), err);
    }
    if (!check_key_allowed(parser, name, err)) {
        return false;
    }
    if (key_find(name)->kind != KEY_COMMAND) {
        value = without_quotes(key_is_verbatim(key_find(name)) ? value : without_comment(value));
    }
    ARRAY_PUSH(parser->section->settings,
               (struct setting){string_copy(name), string_copy(value), parser->line});
    parser->may_be_continued = true;
    return key_check(name, value, err);
}

/* The setting that this line goes on with: it follows a backslash, or is indented further and is
 * no setting itself. */
static struct setting *continued(const struct parser *parser, size_t indent, const char *name)
{
    if (!parser->may_be_continued) {
        return NULL;
    }
    struct setting *last = &parser->section->settings.items[parser->section->settings.count - 1];
    const struct key *key = key_find(last->key);
    size_t length = strlen(last->value);
    if (key->kind == KEY_COMMAND && length > 0 && last->value[length - 1] == '\\') {
        return last;
    }
    bool runs_on = key->kind == KEY_COMMAND || key->kind == KEY_HEADERS || key->kind == KEY_SYMBOLS;
    return runs_on && indent > parser->key_indent && !key_find(name) ? last : NULL;
}

static bool continue_setting(struct setting *setting, char *line, struct error *err)
{
    line = key_is_verbatim(key_find(setting->key)) ? line : without_comment(line);
    char *joined = string_format("%s%s%s", setting->value, *setting->value ? "\n" : "", line);
    free(setting->value);
    setting->value = joined;
    return key_check(setting->key, line, err);
}

static bool parse_line(struct parser *parser, char *line, struct error *err)
{
    size_t indent = strspn(line, BLANKS);
    line = trim(line);
    if (strchr(";#", *line)) {
        parser->may_be_continued = parser->may_be_continued && *line;
        return true;
    }
    char name[KEY_LIMIT];
    read_key(line, name);
    bool is_section = *line == '[' && !strchr(BLANKS "[", line[1]);
    struct setting *setting = is_section ? NULL : continued(parser, indent, name);
    if (setting) {
        return continue_setting(setting, line, err);
    }
    parser->key_indent = indent;
    return *line == '[' ? open_section(parser, line, err) : add_setting(parser, name, line, err);
}

static bool parse_lines(struct plan *plan, char *text, struct error *err)
{
    struct parser parser = {.plan = plan};
    while (*text) {
        char *line = text;
        char *end = text + strcspn(text, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        parser.line++;
        if (!parse_line(&parser, line, err)) {
            return plan_blame(plan, parser.line, err);
        }
    }
    if (plan->steps.count == 0) {
        error_set(err, "%s has no steps", plan->path);
        return error_remedy(err, "Add a section such as [step Start].");
    }
    return true;
}

struct plan *plan_parse(const char *path, const char *bytes, size_t length, struct error *err)
{
    struct plan *plan = memory_new(1, sizeof *plan);
    plan->path = string_copy(path);
    struct text text = {0};
    bool parsed = encoding_to_utf8(&text, bytes, length);
    if (!parsed) {
        error_set(err, "%s is not a text file", path);
        error_remedy(err, "A plan is an INI file. For its form: profile experiment --help");
    }
    parsed = parsed && parse_lines(plan, text.bytes, err);
    text_release(&text);
    if (!parsed) {
        plan_free(plan);
        return NULL;
    }
    return plan;
}

struct plan *plan_read(const char *path, struct error *err)
{
    FILE *file = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "re");
    char *bytes = memory_new(PLAN_SIZE_LIMIT + 1, 1);
    size_t length = file ? fread(bytes, 1, PLAN_SIZE_LIMIT + 1, file) : 0;
    struct plan *plan = NULL;
    if (!file || ferror(file)) {
        error_from_errno(err, "cannot read the plan %s", path);
        error_remedy(err, "A plan is an INI file. For its form: profile experiment --help");
    } else if (length > PLAN_SIZE_LIMIT) {
        error_set(err, "%s is over 1 MiB, which is too large for a plan", path);
        error_remedy(err, "Move long commands into scripts.");
    } else {
        plan = plan_parse(path, bytes, length, err);
    }
    free(bytes);
    if (file) {
        fclose(file);
    }
    return plan;
}

static void release_section(struct section *section)
{
    for (size_t i = 0; i < section->settings.count; i++) {
        free(section->settings.items[i].key);
        free(section->settings.items[i].value);
    }
    free(section->settings.items);
    free(section->name);
}

void plan_free(struct plan *plan)
{
    if (!plan) {
        return;
    }
    release_section(&plan->experiment);
    for (size_t i = 0; i < plan->steps.count; i++) {
        release_section(&plan->steps.items[i]);
    }
    free(plan->steps.items);
    free(plan->path);
    free(plan);
}
