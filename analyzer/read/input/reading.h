/* What read.c asks of the reader of each format. */
#pragma once

#include "analyzer/read/input/stream.h"
#include "analyzer/read/read.h"

struct reading {
    struct stream *stream;
    const struct read_options *options;
    struct profile *profile; /* starts empty */
    struct profile *before;  /* made by the reader where the input has two columns */
    bool chose_event;        /* the reader has acted on options->event */
};

/* A reader need not check the stream: if that failed, its error is the one reported. */

bool pprof_recognise(struct span head);
bool pprof_read(struct reading *reading, struct error *err);

bool svg_recognise(struct span head);
bool svg_read(struct reading *reading, struct error *err);

bool perf_data_recognise(struct span head);
bool perf_data_hand_over(struct reading *reading, struct error *err);

/* Text formats are told apart by how many of the first lines speak for each. */
bool folded_claims(struct span line);
/* A function may be called anything, so a first line that is a stack outweighs other marks. */
bool folded_starts(struct span head);
bool folded_read(struct reading *reading, struct span head, struct error *err);

bool perf_script_claims(struct span line);
bool perf_script_read(struct reading *reading, struct error *err);

bool listing_claims(struct span line);
bool listing_read(struct reading *reading, struct error *err);
