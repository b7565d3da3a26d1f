/* `profile export`: writes a file for other tools. */
#include "analyzer/output/output_file.h"
#include "analyzer/save.h"
#include "cli/inputs.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "model/base/span.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct flag flags[] = {
    {"output", 'o', "FILE",
     "where to write, such as profile.pb.gz; an existing file is kept as FILE.old"},
    {0},
};

static bool check_output(const char *path, struct error *err)
{
    if (!path || (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))) {
        error_set(err, "export needs a file to write to");
        return error_remedy(err, "Add -o FILE.pb.gz, or -o - for a pipe.");
    }
    enum save_form form = save_form_of(path);
    if (form == SAVE_SVG || form == SAVE_FOLDED) {
        error_set(err, "export writes pprof, which is not what the name %s suggests", path);
        return error_remedy(err, "Name it FILE.pb.gz, or use `profile %s`.",
                            form == SAVE_SVG ? "flame" : "fold");
    }
    return output_file_check(path, err);
}

static bool is_letter(char byte)
{
    return isalpha((unsigned char)byte);
}

/* Whether the name, apart from a ".gz", has an extension that pprof files do not have. */
static bool names_another_format(const char *path)
{
    static const char *const usual[] = {"pb", "pprof", "prof", "profile", "proto", "out", "bin"};
    struct span name = span_of(path);
    span_drop_suffix(&name, ".gz");
    struct span extension = span_take_last(&name, is_letter);
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (extension.length == strlen(usual[i]) &&
            strncasecmp(extension.bytes, usual[i], extension.length) == 0) {
            return false;
        }
    }
    return extension.length > 0 && span_ends(name, ".");
}

static int run(const struct arguments *arguments)
{
    struct error err;
    const char *path = arguments_string(arguments, "output", NULL);
    struct profile *profile = check_output(path, &err) ? inputs_load_merged(arguments, &err) : NULL;
    if (!profile) {
        return terminal_fail(&err);
    }
    summary_print_trust(profile);
    enum save_form form = save_form_of(path);
    bool saved = save_profile_as(profile, form == SAVE_UNKNOWN ? SAVE_PPROF : form, path, &err);
    profile_free(profile);
    if (!saved) {
        return terminal_fail(&err);
    }
    if (strcmp(path, "-") != 0) {
        terminal_say("Wrote %s", path);
    }
    if (form == SAVE_UNKNOWN && names_another_format(path)) {
        terminal_say("Warning: %s is gzipped pprof, which is not what its name suggests.", path);
        terminal_say("  Name it FILE.pb.gz, or FILE.speedscope.json for speedscope. For text use "
                     "`profile fold`, and for JSON or CSV "
                     "`profile report --format`.");
    }
    return EXIT_DONE;
}

const struct verb export_verb = {
    .name = "export",
    .usage = "[INPUT...] -o FILE.pb.gz | FILE.speedscope.json | FILE.trace.json",
    .summary = "Write profiles as one file for pprof, speedscope or Perfetto.",
    .details =
        "An INPUT is a flame graph SVG, folded stacks, `perf script` text, perf.data, pprof, a\n"
        ".cpuprofile, or the JSON of speedscope or samply, plain or gzipped. Several are merged;\n"
        "none, or -, is standard input.\n"
        "\n"
        "pprof keeps all that the inputs knew, and every verb reads it. A name that ends in\n"
        ".trace.json gets Chrome's trace format, which Perfetto shows as a timeline.\n"
        "\n"
        "  profile export profile.svg -o profile.pb.gz && go tool pprof -top profile.pb.gz\n",
    .flags = flags,
    .shared_flags = input_flags,
    .run = run,
};
