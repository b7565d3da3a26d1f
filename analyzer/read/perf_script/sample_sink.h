/* Adds the samples of `perf script` to a profile, and describes the recording from them. */
#pragma once

#include "analyzer/read/input/event_choice.h"
#include "analyzer/read/perf_script/call_chain.h"
#include "analyzer/read/perf_script/sample_line.h"

/* Start with all zeros but `profile`, `stacks_only` and `events.wanted`; release `events` when
 * done. */
struct sample_sink {
    struct profile *profile;
    bool stacks_only;
    struct event_choice events;

    uint64_t with_periods; /* how many samples had one */
    uint64_t idle_weight;
    bool has_times;
    uint64_t first_ns;
    uint64_t last_ns;
};

/* A sample between its first line and its last. */
struct open_sample {
    struct sample_line line; /* its spans are gone once the next line is read */
    uint32_t command;        /* a string of the profile */
    bool cut;                /* the input ended within it */
};

bool sample_sink_add(struct sample_sink *sink, const struct open_sample *sample,
                     struct call_chain *chain, struct error *err);
bool sample_sink_finish(struct sample_sink *sink, const struct call_chain *chain,
                        struct error *err);
