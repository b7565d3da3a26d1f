#include "analyzer/read/svg/svg.h"
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(svg_read, data, size);
}
