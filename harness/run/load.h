/* The load on one stage's server: our own generator, or a command. */
#pragma once

#include "collector/recorder.h"
#include "harness/load/generator.h"
#include "harness/run/stage.h"

struct load {
    struct stage *stage;
    struct load_target target;
    struct generator *generator;       /* NULL for a command, and until it is opened */
    ARRAY(struct load_report) reports; /* of the command's measured runs */
};

/* Call while the supervisor is still in the stage's namespaces. */
bool load_locate(struct load *load, struct stage *stage, struct error *err);
/* Opens our generator's connections, and loads the server for the plan's warm-up, or for `least_ns`
 * if that is longer. From here on the supervisor may have threads. `report` is what our generator
 * saw of that load, and unknown for a command. */
bool load_warm_up(struct load *load, uint64_t least_ns, struct load_report *report,
                  struct error *err);
/* A command runs for its own {duration}, whatever the burst's length, and only if that is measured.
 * Takes samples meanwhile, if there is a recorder. */
bool load_apply(struct load *load, struct burst burst, struct recorder *recorder,
                struct error *err);
/* Whether a request has failed, so that the run will be disqualified. */
bool load_has_failed(const struct load *load);
/* Over the bursts since the warm-up. Call it once. */
struct load_report load_take_report(struct load *load);
void load_release(struct load *load);
