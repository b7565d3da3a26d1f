#include "analyzer/read/listing/listing.h"
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_reader(listing_read, data, size);
}
