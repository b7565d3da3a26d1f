/* A verb describes its command line as data; parsing and --help follow from that. */
#pragma once

#include <stdbool.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_THRESHOLD = 1, /* --fail-above or --fail-slower was crossed */
    EXIT_ERROR = 2,
};

struct flag {
    const char *name;  /* without the dashes; NULL ends a table */
    char letter;       /* or 0 */
    const char *value; /* its name in the help, or NULL for a switch */
    const char *help;  /* lower case, no full stop */
};

struct arguments;

struct verb {
    const char *name;    /* "" for recording, which needs no verb */
    const char *usage;   /* what follows "profile NAME"; a line for each form */
    const char *summary; /* one line, for the list of verbs */
    const char *details; /* paragraphs and examples, after the flags */
    const struct flag *flags;
    const struct flag *shared_flags; /* a second table, or NULL */
    int (*run)(const struct arguments *arguments);
};

/* Ends with NULL. Recording is first. */
extern const struct verb *const verbs[];

extern const struct verb record_verb;
extern const struct verb flame_verb;
extern const struct verb fold_verb;
extern const struct verb export_verb;
extern const struct verb report_verb;
extern const struct verb annotate_verb;
extern const struct verb diff_verb;
extern const struct verb compare_verb;
extern const struct verb doctor_verb;
extern const struct verb softirqs_verb;
extern const struct verb experiment_verb;

/* The verb's flags of both tables, by position; NULL past the last. */
const struct flag *verb_flag(const struct verb *verb, int position);
void verb_print_help(const struct verb *verb);
