/* Chooses the verb, runs it, and gives its exit status. */
#include "cli/arguments.h"
#include "cli/terminal.h"
#include "cli/verb.h"
#include "model/base/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void out_of_memory(void)
{
    fputs("profile: out of memory\n"
          "  Raise the memory limit, or give a smaller input or a shorter recording.\n",
          stderr);
    _exit(EXIT_ERROR);
}

static const struct verb *find_verb(const char *word, struct error *err)
{
    for (const struct verb *const *verb = verbs + 1; *verb; verb++) {
        if (strcmp(word, (*verb)->name) == 0) {
            return *verb;
        }
    }
    error_set(err, "unknown verb \"%s\"", word);
    error_remedy(err, "To profile a command: profile -- %s\nFor the verbs: profile --help", word);
    for (const struct verb *const *verb = verbs + 1; *verb; verb++) {
        if (edit_distance(word, (*verb)->name) <= 2) {
            error_remedy(err, "Did you mean: profile %s", (*verb)->name);
        }
    }
    return NULL;
}

static int run_verb(const struct verb *verb, char **words)
{
    struct error err;
    struct arguments arguments;
    int status = EXIT_DONE;
    if (!arguments_parse(&arguments, verb, words, &err)) {
        status = terminal_fail(&err);
    } else if (arguments.wants_help) {
        verb_print_help(verb);
    } else {
        status = verb->run(&arguments);
    }
    arguments_release(&arguments);
    return status;
}

static int run(char **words)
{
    if (words[0] && strcmp(words[0], "--version") == 0) {
        puts("profile (Flamerig) " FLAMERIG_VERSION);
        return EXIT_DONE;
    }
    if (!words[0] || words[0][0] == '-') {
        return run_verb(verbs[0], words);
    }
    struct error err;
    const struct verb *verb = find_verb(words[0], &err);
    return verb ? run_verb(verb, words + 1) : terminal_fail(&err);
}

static void ignore_signal(int number)
{
    (void)number;
}

int main(int count, char **words)
{
    /* A closed pipe or a file-size limit becomes a failed write, so that files in progress are
     * still saved or removed. A handler, unlike SIG_IGN, is not passed on to commands. */
    signal(SIGPIPE, ignore_signal);
    signal(SIGXFSZ, ignore_signal);
    /* Where our parent ignores it, the kernel would throw our children's statuses away. */
    signal(SIGCHLD, SIG_DFL);

    int status = run(count > 0 ? words + 1 : words);
    struct error err;
    return status == EXIT_ERROR || terminal_finish_output(&err) ? status : terminal_fail(&err);
}
