#include "analyzer/read/json/json.h"
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(json_profile_read, data, size);
}
