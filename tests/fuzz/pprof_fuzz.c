#include "analyzer/read/pprof/pprof.h"
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(pprof_read, data, size);
}
