#include "analyzer/read/perf_script/perf_script.h"
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(perf_script_read, data, size);
}
