/* The limits on input. docs/formats.md states each of these. */
#pragma once

#include "model/profile.h"

enum {
    MEBIBYTE = 1024 * 1024,

    LIMIT_DEPTH = PROFILE_DEPTH_LIMIT,
    LIMIT_NAME = MEBIBYTE,        /* bytes in a frame's name */
    LIMIT_LINE = 32 * MEBIBYTE,   /* bytes in a line of text */
    LIMIT_PPROF = 512 * MEBIBYTE, /* bytes of pprof, inflated */
    LIMIT_JSON = 256 * MEBIBYTE,  /* likewise; parsed, it takes up to 30 times that */
    LIMIT_PPROF_COMMENTS = 20000,
    LIMIT_CPU = 65535,
    LIMIT_XML_NESTING = 256,
    LIMIT_XML_TAG = 8 * MEBIBYTE,
    LIMIT_BOXES = 4000000,
    LIMIT_GZIP_LAYERS = 3,

    /* Text is not held in memory, so it may have any size. Beyond LIMIT_INFLATED_FREELY
     * bytes, though, it may be only LIMIT_INFLATION times the size of its gzipped form. */
    LIMIT_INFLATED_FREELY = 256 * MEBIBYTE,
    LIMIT_INFLATION = 200,

    /* One location of pprof may stand for any number of inlined frames. Beyond LIMIT_FRAMES_FREELY
     * frames, samples may average only LIMIT_FRAMES_PER_LOCATION for each location they name. */
    LIMIT_FRAMES_FREELY = 2000000,
    LIMIT_FRAMES_PER_LOCATION = 32,
};

/* Each sets the error, and returns false. */
bool limit_refuse_depth(struct error *err);
bool limit_refuse_name(struct error *err);
