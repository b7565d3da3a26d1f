/* The input is a /tmp/perf-PID.map. An address has the same name whether it is asked for alone or
 * among others. */
#include "collector/symbolize/jit_names.h"
#include "tests/fuzz/naming.h"
#include "tests/support/memory_file.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_file file = memory_file_new(data, size);
    struct naming namings[NAMING_COUNT];
    spread_namings(namings, 0x1000, 0x18);
    struct profile *profile = profile_new();
    struct lookup all = lookup_start(namings, NAMING_COUNT, profile);
    jit_names_find(file.descriptor, &all);

    size_t chosen = size % NAMING_COUNT;
    struct lookup one = lookup_start(&namings[chosen], 1, profile);
    lseek(file.descriptor, 0, SEEK_SET);
    jit_names_find(file.descriptor, &one);
    assert(one.answers[0].locations.items[0].name == all.answers[chosen].locations.items[0].name);

    /* As a parent's map, it gives that name or none. */
    struct lookup inherited = lookup_start(&namings[chosen], 1, profile);
    lseek(file.descriptor, 0, SEEK_SET);
    jit_names_find_inherited(file.descriptor, &inherited);
    assert(!lookup_is_named(&inherited, 0) ||
           inherited.answers[0].locations.items[0].name == one.answers[0].locations.items[0].name);

    lookup_release(&inherited);
    lookup_release(&one);
    lookup_release(&all);
    profile_free(profile);
    close(file.descriptor);
    return 0;
}
