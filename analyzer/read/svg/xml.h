/* Runs expat over a stream, within our limits, and with room for names that XML does not allow. */
#pragma once

#include "analyzer/read/input/stream.h"
#include "model/base/text.h"

/* Names come without a namespace's prefix. `attributes` alternates names and values, and ends with
 * NULL. Returning false stops the parser; the line's number is then added to the error. */
struct xml_handlers {
    bool (*start)(void *context, const char *name, const char **attributes, struct error *err);
    bool (*end)(void *context, const char *name, struct error *err);
    bool (*text)(void *context, struct span text, struct error *err);
};

bool xml_parse(struct stream *stream, const struct xml_handlers *handlers, void *context,
               struct error *err);
/* NULL if there is none. */
const char *xml_attribute(const char **attributes, const char *name);
/* Appends text from a handler with the bytes that the file had. flamegraph.pl copies control bytes
 * and invalid UTF-8 into its output, and they reach the handlers escaped. */
void xml_add_original(struct text *original, struct span text);
