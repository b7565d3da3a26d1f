/* The input is a mapped file: its symbols, stubs, DWARF and MiniDebugInfo are all read. */
#include "tests/fuzz/naming.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsetenv("DEBUGINFOD_URLS");
    char path[] = "/dev/shm/elf_names_fuzz-XXXXXX";
    int descriptor = mkstemp(path);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size) {
        abort();
    }
    close(descriptor);
    struct module_set *set = module_set_new(MODULES_RECORDED);
    struct module *module = module_set_open(set, &(struct mapped_file){.path = path});
    unlink(path);

    struct naming namings[NAMING_COUNT];
    spread_namings(namings, 0xfe0, 3);
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    module_bias(module, 0x10000, 0);
    struct symbolizer *symbolizer = symbolizer_new(set);
    symbolizer_name(symbolizer, module_id(module), namings, NAMING_COUNT, profile, &list);
    check_namings(namings, profile, &list);
    free(list.frames.items);
    profile_free(profile);
    symbolizer_free(symbolizer);
    module_set_free(set);
    return 0;
}
