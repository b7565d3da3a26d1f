#include "cli/verb.h"

#include "model/base/text.h"

#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 28,
    HELP_WIDTH = 100
};

const struct verb *const verbs[] = {
    &record_verb, &flame_verb,   &fold_verb,   &export_verb,   &report_verb,     &annotate_verb,
    &diff_verb,   &compare_verb, &doctor_verb, &softirqs_verb, &experiment_verb, NULL,
};

const struct flag *verb_flag(const struct verb *verb, int position)
{
    const struct flag *tables[] = {verb->flags, verb->shared_flags};
    for (int i = 0; i < 2; i++) {
        for (const struct flag *flag = tables[i]; flag && flag->name; flag++) {
            if (position-- == 0) {
                return flag;
            }
        }
    }
    return NULL;
}

static void print_entry(const char *term, const char *help)
{
    int column = printf("  %s", term);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    while (*help) {
        int length = (int)strcspn(help, " ");
        if (column + length >= HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        column += printf("%*s%.*s", gap, "", length, help);
        help += length;
        help += strspn(help, " ");
    }
    putchar('\n');
}

static void print_flag(const struct flag *flag)
{
    struct text term = {0};
    if (flag->letter) {
        text_add_format(&term, "-%c, --%s", flag->letter, flag->name);
    } else {
        text_add_format(&term, "    --%s", flag->name);
    }
    if (flag->value) {
        text_add_format(&term, " %s", flag->value);
    }
    print_entry(text_string(&term), flag->help);
    text_release(&term);
}

static void print_usage(const struct verb *verb)
{
    const char *lead = "Usage:";
    for (const char *form = verb->usage; *form; lead = "") {
        int length = (int)strcspn(form, "\n");
        printf("%-6s profile %s%s%.*s\n", lead, verb->name, *verb->name ? " " : "", length, form);
        form += length;
        form += strspn(form, "\n");
    }
}

void verb_print_help(const struct verb *verb)
{
    print_usage(verb);
    printf("\n%s\n\nOptions:\n", verb->summary);
    for (int i = 0; verb_flag(verb, i); i++) {
        print_flag(verb_flag(verb, i));
    }
    print_entry("-h, --help", "show this text");
    if (verb == verbs[0]) {
        print_entry("    --version", "show the version");
        printf("\nVerbs, each with its own --help:\n");
        for (const struct verb *const *other = verbs + 1; *other; other++) {
            print_entry((*other)->name, (*other)->summary);
        }
    }
    if (verb->details) {
        printf("\n%s", verb->details);
    }
}
