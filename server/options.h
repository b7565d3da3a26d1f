/* The command line. */
#pragma once

#include "server/cpus.h"
#include "server/failure.h"
#include "server/listener.h"

enum io {
    IO_SEND,  /* send and recv */
    IO_WRITE, /* write and read, which pass through the file layer first */
};

struct options {
    union address address;
    long workers;     /* 0 for one on each CPU */
    struct cpus cpus; /* empty for all that are allowed */
    enum io io;
    bool uses_threads;
    bool pins;
    bool steers;
    long busy_poll_microseconds;
    long idle_milliseconds;
    long request_milliseconds;
    bool wants_help;
    bool wants_version;
};

extern const char options_help[];

bool options_parse(struct options *options, int count, char **words, struct failure *failure);
