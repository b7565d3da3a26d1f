/* --label and --push: what a recording's profiles are labelled with, and where they are sent. */
#pragma once

#include "cli/arguments.h"
#include "collector/recording.h"
#include "harness/push/sender.h"

/* All zeros labels and sends nothing. */
struct record_push {
    struct facts labels;
    const char *url;
    char *service; /* NULL where each process has its own */
    struct sender sender;
};

/* Also asks `options` for the services, where they are needed. */
bool record_push_parse(struct record_push *push, struct record_options *options,
                       const struct arguments *arguments, struct error *err);
bool record_push_start(struct record_push *push, struct error *err);
/* Labels the profile, and queues it for the store if there is one. */
void record_push_add(const struct record_push *push, const struct recording *recording,
                     struct profile *profile);
void record_push_release(struct record_push *push);
