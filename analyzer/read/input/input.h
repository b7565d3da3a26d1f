/* Opens a profile's file, or standard input, and inflates it if it is gzipped. */
#pragma once

#include "analyzer/read/input/stream.h"

struct input {
    struct stream *stream; /* of the inflated content */
    int descriptor;        /* of the file that we opened, or -1 */
    int copy;              /* of input_as_file's temporary file, or -1 */
};

/* What messages call the input at `path`. */
const char *input_name(const char *path);

/* "-" is standard input. An error names the file. After a failure there is nothing to close. */
bool input_open(struct input *input, const char *path, struct error *err);
/* The bytes must outlive the input. */
bool input_open_bytes(struct input *input, struct span bytes, struct error *err);
void input_close(struct input *input);

/* The first bytes, by which a format is recognised: 4,096 or more, unless the content is shorter.
 */
struct span input_head(struct input *input);
/* For a reader that seeks: a descriptor at the start of the content, which stays the input's. A
 * pipe or a gzipped file is first copied to a temporary file. Returns -1 on failure. */
int input_as_file(struct input *input, struct error *err);
