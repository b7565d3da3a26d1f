/* Turns UTF-16 and UTF-32, as PowerShell and Windows editors save text, into UTF-8. */
#pragma once

#include "analyzer/read/input/stream.h"

/* Returns a stream that takes over `below`, or `below` itself where that is not wide text. */
struct stream *wide_text_stream(struct stream *below);
