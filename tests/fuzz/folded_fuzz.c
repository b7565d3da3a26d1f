#include "analyzer/read/folded/folded.h"
#include "tests/fuzz/reading.h"

static bool read_folded(struct reading *reading, struct error *err)
{
    return folded_read(reading, stream_peek(reading->stream, 1), err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(read_folded, data, size);
}
