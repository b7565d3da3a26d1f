/* What the command line asks to have recorded. */
#pragma once

#include "cli/arguments.h"
#include "cli/event_flags.h"
#include "cli/pid_list.h"
#include "cli/record_output.h"
#include "cli/record_push.h"
#include "collector/recorder.h"

struct record_request {
    struct record_options options;
    struct record_output output;
    uint64_t duration_ns; /* UINT64_MAX for no end */
    uint64_t every_ns;    /* 0 for one profile */
    uint64_t keep_ns;     /* 0 to keep every file */
    struct record_push push;

    struct id_list pids;
    struct cpu_list cpus;
    struct event_names events;
    char *output_copy; /* for dirname */
};

/* Release it even after a failure. */
bool record_request_parse(struct record_request *request, const struct arguments *arguments,
                          struct error *err);
void record_request_release(struct record_request *request);
