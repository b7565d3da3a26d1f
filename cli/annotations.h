/* Joins a profile's samples with the code and the sources that the collector finds for them, for
 * `annotate` and for `flame --annotate`. Both take --source. */
#pragma once

#include "analyzer/annotate/annotation.h"
#include "cli/arguments.h"

#include <jansson.h>

#define SOURCE_FLAG                                                                                \
    {                                                                                              \
        "source", 0, "DIR", "also look here for sources and programs; may be repeated"             \
    }

/* Fails if the function's code cannot be had. Source that cannot is a note of the annotation. */
struct annotation *annotations_make(const struct arguments *arguments,
                                    const struct profile *profile, const char *name,
                                    struct error *err);
/* A JSON array of the hottest functions' annotations. Says why any is left out. */
json_t *annotations_of_hottest(const struct arguments *arguments, const struct profile *profile);
