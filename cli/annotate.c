/* `profile annotate`: its flags. */
#include "analyzer/annotate/output.h"
#include "cli/annotations.h"
#include "cli/inputs.h"
#include "cli/summary.h"
#include "cli/terminal.h"

static bool read_operands(const struct arguments *arguments, const char *operands[2],
                          struct error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (argument_is(&arguments->given.items[i], NULL)) {
            operands[count++ > 0] = arguments->given.items[i].value;
        }
    }
    if (count != 2) {
        error_set(err, "annotate needs one profile and the name of one function");
        return error_remedy(err, "Give them as in: profile annotate profile.svg main");
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    struct error err;
    const char *operands[2] = {0};
    int format = FORMAT_TEXT;
    if (!read_operands(arguments, operands, &err) ||
        !arguments_choice(arguments, "format", &format, &err)) {
        return terminal_fail(&err);
    }
    struct profile *profile = inputs_load(arguments, operands[0], &err);
    struct annotation *annotation =
        profile ? annotations_make(arguments, profile, operands[1], &err) : NULL;
    int status = annotation ? EXIT_DONE : terminal_fail(&err);
    if (annotation) {
        summary_print_trust(profile);
        const struct printout out = {(enum format)format, stdout, terminal_has_colour(stdout),
                                     terminal_say};
        annotation_write(annotation, arguments_has(arguments, "all"), &out);
    }
    annotation_free(annotation);
    profile_free(profile);
    return status;
}

static const struct flag flags[] = {
    SOURCE_FLAG,
    {"all", 0, NULL, "in a long function, also show the rows that are far from any sample"},
    {"format", 0, FORMAT_CHOICES, "how to write the tables (text)"},
    {0},
};

const struct verb annotate_verb = {
    .name = "annotate",
    .usage = "INPUT NAME [--source DIR]... [--all]",
    .summary = "Show a function's source lines and instructions, each with its share.",
    .details =
        "The program is found by its build id, and its sources by their paths, in --source or\n"
        "through DEBUGINFOD_URLS. A file that has changed since is refused.\n"
        "\n"
        "Examples:\n"
        "  profile annotate profile.svg parse_request\n"
        "  profile annotate perf.data parse_request --source ~/checkout --format json\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};
