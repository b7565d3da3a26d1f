/* A whole input: gzip, wide text and the recognition of its format. */
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    struct profile *profile = read_profile_bytes((struct span){(const char *)data, size},
                                                 &(struct read_options){0}, &err);
    if (profile) {
        check_that_it_can_be_stored(profile);
    } else {
        assert(*err.cause);
    }
    profile_free(profile);
    return 0;
}
