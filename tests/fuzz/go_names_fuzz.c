/* The input is an ELF file with Go's table of functions. */
#include "collector/symbolize/go_names.h"
#include "tests/fuzz/naming.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image image = {0};
    if (!image_copy(&image, (struct bytes){data, size})) {
        return -1;
    }
    struct naming namings[NAMING_COUNT];
    spread_namings(namings, 0x1000, 1);
    struct profile *profile = profile_new();
    struct lookup lookup = lookup_start(namings, NAMING_COUNT, profile);
    go_names_find(&image, false, &lookup);
    for (size_t i = 0; i < NAMING_COUNT; i++) {
        assert(lookup.answers[i].settled == lookup_is_named(&lookup, i));
    }
    lookup_release(&lookup);
    profile_free(profile);
    image_release(&image);
    return 0;
}
