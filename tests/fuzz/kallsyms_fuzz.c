/* The input is a copy of /proc/kallsyms. */
#include "collector/symbolize/kernel/kallsyms.h"
#include "collector/symbolize/kernel/scheduler_code.h"
#include "tests/fuzz/naming.h"
#include "tests/support/memory_file.h"

#include <assert.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_file file = memory_file_new(data, size);
    struct naming namings[NAMING_COUNT];
    spread_namings(namings, 0xffffffff81000000, 0x28);
    namings[NAMING_COUNT - 1].address = 0xffffffffc0000010;
    struct kallsyms *kallsyms = kallsyms_new(file.path);
    struct profile *profile = profile_new();
    struct frame_list list = {0};
    kallsyms_name(kallsyms, namings, NAMING_COUNT, profile, &list);
    check_namings(namings, profile, &list);
    struct scheduler_code code = scheduler_code_find(file.path);
    assert(!scheduler_code_has(&code, UINT64_MAX));
    free(list.frames.items);
    profile_free(profile);
    kallsyms_free(kallsyms);
    close(file.descriptor);
    return 0;
}
