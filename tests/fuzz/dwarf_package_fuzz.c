/* The input is the index of a .dwp file. Its first slot's id is asked for, so that it is found. */
#include "collector/elf/dwarf_package.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t whole[4096];
    struct bytes index = {data, size};
    struct bytes sections[SPLIT_SECTION_COUNT];
    for (size_t i = 0; i < SPLIT_SECTION_COUNT; i++) {
        sections[i] = (struct bytes){whole, sizeof whole};
    }
    if (!dwarf_package_narrow(index, bytes_u64(index, 16), sections)) {
        return 0;
    }
    for (size_t i = 0; i < SPLIT_SECTION_COUNT; i++) {
        assert(sections[i].size == 0 ||
               (sections[i].start >= whole &&
                sections[i].size <= sizeof whole - (size_t)(sections[i].start - whole)));
    }
    return 0;
}
