/* Inflates gzipped input as it is read. */
#pragma once

#include "analyzer/read/input/stream.h"

bool gzip_recognise(struct span head);
/* Takes over `below`. */
struct stream *gzip_stream(struct stream *below);
