/* The only file of the server that prints. */
#include "server/options.h"
#include "server/supervisor.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    EXIT_ERROR = 2
};

/* The usual soft limit of 1024 is there for select(), which we do not use. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void announce(const struct options *options)
{
    const char *one = options->uses_threads ? "thread" : "process";
    const char *many = options->uses_threads ? "threads" : "processes";
    printf("Listening on http://%s with %ld %s worker %s\n",
           address_format(&options->address).string, options->workers,
           options->pins ? "pinned" : "unpinned", options->workers == 1 ? one : many);
    fflush(stdout);
}

static bool serve(struct options *options, struct failure *failure)
{
    raise_descriptor_limit();
    struct supervisor *supervisor = supervisor_new(options, failure);
    bool is_well = supervisor && supervisor_start(supervisor, failure);
    if (is_well) {
        announce(options);
        is_well = supervisor_wait(supervisor, failure);
    }
    supervisor_free(supervisor);
    return is_well;
}

static bool run(struct options *options, struct failure *failure)
{
    if (options->wants_help) {
        fputs(options_help, stdout);
        return true;
    }
    if (options->wants_version) {
        puts("server (Flamerig) " FLAMERIG_VERSION);
        return true;
    }
    return serve(options, failure);
}

int main(int count, char **words)
{
    /* Not on the stack, all of which a profiler must copy to unwind as far as _start. */
    struct options *options = malloc(sizeof *options);
    struct failure failure = {.cause = "out of memory"};
    bool is_well =
        options && options_parse(options, count, words, &failure) && run(options, &failure);
    free(options);
    if (is_well) {
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "server: %s\n", failure.cause);
    if (failure.remedy) {
        fprintf(stderr, "  %s\n", failure.remedy);
    }
    return EXIT_ERROR;
}
