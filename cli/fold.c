/* `profile fold`: writes folded stacks to standard output. */
#include "analyzer/write/folded.h"
#include "cli/inputs.h"
#include "cli/summary.h"
#include "cli/terminal.h"

#include <string.h>

static int run(const struct arguments *arguments)
{
    struct error err;
    struct profile *profile = inputs_load_stacks(arguments, &err);
    if (!profile) {
        return terminal_fail(&err);
    }
    summary_print_trust(profile);
    bool by_weight = strcmp(arguments_string(arguments, "weight", ""), "period") == 0;
    if (!by_weight) {
        summary_print_folded_note(profile);
    }
    folded_write(profile, by_weight ? FOLDED_WEIGHT : FOLDED_USUAL, stdout);
    profile_free(profile);
    return EXIT_DONE;
}

const struct verb fold_verb = {
    .name = "fold",
    .usage = "[INPUT...]",
    .summary = "Write profiles as folded stacks, to standard output.",
    .details =
        "An INPUT is a flame graph SVG, folded stacks, `perf script` text, perf.data, pprof, a\n"
        ".cpuprofile, or the JSON of speedscope or samply, plain or gzipped. Several are merged;\n"
        "none, or -, is standard input.\n"
        "\n"
        "Each line is `root;...;leaf COUNT`. The count is samples, or microseconds for an\n"
        "off-CPU profile, unless --weight says otherwise.\n"
        "\n"
        "  perf script | profile fold > out.folded\n"
        "  profile fold profile.svg --focus tcp_sendmsg\n",
    .shared_flags = input_flags,
    .run = run,
};
