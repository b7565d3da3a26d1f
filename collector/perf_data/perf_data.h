/* Replays a file of `perf record` through the decoder and the unwinder that live recordings use. */
#pragma once

#include "model/profile.h"

/* The descriptor is seekable. `event` chooses among several; NULL takes the first. */
struct profile *perf_data_read(int descriptor, const char *event, struct error *err);
