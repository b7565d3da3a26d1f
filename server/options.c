#include "server/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SEE_HELP "For the options: server --help"

enum {
    LONGEST_POLL_MICROSECONDS = 1000000,
    LONGEST_TIMEOUT_SECONDS = 86400,
};

const char options_help[] =
    "Usage: server [OPTION]...\n"
    "\n"
    "Answers GET /json and GET /plaintext, as a subject for profiling and tuning.\n"
    "\n"
    "Options:\n"
    "      --port PORT               8080; 0 picks a free one\n"
    "      --bind ADDRESS            127.0.0.1; IPv4 or IPv6\n"
    "      --workers N               one for each CPU\n"
    "      --cpus LIST               such as 0-3,8; all that are allowed\n"
    "      --no-pin                  let each worker move among those CPUs\n"
    "      --threads                 threads in place of processes\n"
    "      --io send|write           send and recv (the default), or write and read\n"
    "      --steer                   give a connection to the worker on the CPU that received it\n"
    "      --busy-poll MICROSECONDS  poll the device this long before sleeping (Linux 6.9)\n"
    "      --idle-timeout S          30; close a connection that is silent between requests\n"
    "      --request-timeout S       10; close one that is slower to send or take a request\n"
    "  -h, --help                    show this text\n"
    "      --version                 show the version\n"
    "\n"
    "A later option overrides an earlier one; --pin, --processes and --no-steer undo a switch.\n";

static const struct option flags[] = {
    {"port", required_argument, NULL, 'p'},
    {"bind", required_argument, NULL, 'b'},
    {"workers", required_argument, NULL, 'w'},
    {"cpus", required_argument, NULL, 'c'},
    {"pin", no_argument, NULL, 'N'},
    {"no-pin", no_argument, NULL, 'n'},
    {"threads", no_argument, NULL, 't'},
    {"processes", no_argument, NULL, 'T'},
    {"io", required_argument, NULL, 'o'},
    {"steer", no_argument, NULL, 's'},
    {"no-steer", no_argument, NULL, 'S'},
    {"busy-poll", required_argument, NULL, 'u'},
    {"idle-timeout", required_argument, NULL, 'i'},
    {"request-timeout", required_argument, NULL, 'r'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

/* The two halves of the address, which may come in either order. */
struct endpoint {
    const char *host;
    long port;
};

static bool parse_integer(const char *name, const char *word, long lowest, long highest,
                          long *value, struct failure *failure)
{
    char *end;
    *value = strtol(word, &end, 10);
    if (!isdigit((unsigned char)word[0]) || *end || *value < lowest || *value > highest) {
        return failure_set(failure, NULL, "%s takes a whole number from %ld to %ld, not \"%s\"",
                           name, lowest, highest, word);
    }
    return true;
}

static bool parse_seconds(const char *name, const char *word, long *milliseconds,
                          struct failure *failure)
{
    char *end;
    double seconds = strtod(word, &end);
    if (*end || !(seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_SECONDS)) {
        return failure_set(failure, NULL, "%s takes seconds from 0.001 to %d, not \"%s\"", name,
                           LONGEST_TIMEOUT_SECONDS, word);
    }
    *milliseconds = (long)(seconds * 1000);
    return true;
}

static bool parse_io(const char *word, enum io *io, struct failure *failure)
{
    *io = strcmp(word, "write") == 0 ? IO_WRITE : IO_SEND;
    return *io == IO_WRITE || strcmp(word, "send") == 0 ||
           failure_set(failure, NULL, "--io takes send or write, not \"%s\"", word);
}

static bool apply_flag(struct options *options, struct endpoint *endpoint, int flag,
                       const char *word, struct failure *failure)
{
    switch (flag) {
    case 'p':
        return parse_integer("--port", word, 0, UINT16_MAX, &endpoint->port, failure);
    case 'b':
        endpoint->host = word;
        return true;
    case 'w':
        return parse_integer("--workers", word, 1, CPU_LIMIT, &options->workers, failure);
    case 'c':
        return cpus_parse(&options->cpus, word) ||
               failure_set(failure, NULL, "--cpus takes a list such as 0-3,8, not \"%s\"", word);
    case 'n':
    case 'N':
        options->pins = flag == 'N';
        return true;
    case 't':
    case 'T':
        options->uses_threads = flag == 't';
        return true;
    case 'o':
        return parse_io(word, &options->io, failure);
    case 's':
    case 'S':
        options->steers = flag == 's';
        return true;
    case 'u':
        return parse_integer("--busy-poll", word, 0, LONGEST_POLL_MICROSECONDS,
                             &options->busy_poll_microseconds, failure);
    case 'i':
        return parse_seconds("--idle-timeout", word, &options->idle_milliseconds, failure);
    case 'r':
        return parse_seconds("--request-timeout", word, &options->request_milliseconds, failure);
    case 'v':
        options->wants_version = true;
        return true;
    default:
        options->wants_help = true;
        return true;
    }
}

bool options_parse(struct options *options, int count, char **words, struct failure *failure)
{
    *options = (struct options){
        .pins = true,
        .idle_milliseconds = 30000,
        .request_milliseconds = 10000,
    };
    struct endpoint endpoint = {"127.0.0.1", 8080};
    while (optind < count) {
        const char *word = words[optind];
        int flag = getopt_long(count, words, "+:h", flags, NULL);
        if (flag == ':') {
            return failure_set(failure, SEE_HELP, "%s needs a value", word);
        }
        if (flag == '?' || flag == -1) {
            return failure_set(failure, SEE_HELP, "unknown option \"%s\"", word);
        }
        if (!apply_flag(options, &endpoint, flag, optarg, failure)) {
            return false;
        }
    }
    if (!address_parse(&options->address, endpoint.host, (in_port_t)endpoint.port)) {
        return failure_set(failure, NULL, "--bind takes an IPv4 or IPv6 address, not \"%s\"",
                           endpoint.host);
    }
    if (options->steers && !options->pins) {
        return failure_set(failure, "Leave out one of them.",
                           "--steer needs each worker on one CPU, which --no-pin prevents");
    }
    return true;
}
