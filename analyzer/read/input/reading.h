/* What the reader of a format is given. Each reader is a function
 *
 *     bool FORMAT_read(struct reading *reading, struct error *err);
 *
 * that fills the profile from the stream. It need not check the stream: if that failed, the
 * stream's error is the one reported. */
#pragma once

#include "analyzer/read/input/stream.h"
#include "model/profile.h"

struct read_options {
    const char *event; /* which of several events counts; NULL for the first */

    bool stacks_only; /* threads, CPUs and times may be left out, which saves memory */
    bool keeps_lines; /* of folded stacks, in the profile's `lines` */

    /* Where to put the first column of differential folded stacks; the result is then the second.
     * It is left alone for other inputs. If this is NULL, such an input is refused. */
    struct profile **before;
    /* Set if the input gives frames only as addresses in files, which the caller must then name
     * with late_names_add. If this is NULL, they are named by their files. */
    bool *needs_names;
};

struct reading {
    struct stream *stream;
    const struct read_options *options;
    struct profile *profile; /* starts empty */
    struct profile *before;  /* made by the reader where the input has two columns */
    bool chose_event;        /* the reader has acted on options->event */
};
