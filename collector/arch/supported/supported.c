#include "collector/arch/supported/supported.h"

#include "collector/arch/aarch64/aarch64.h"
#include "collector/arch/x86_64/x86_64.h"
#include "model/base/memory.h"

#include <string.h>
#include <sys/auxv.h>

/* To add a processor, give it a folder beside x86_64/ and a row here. */
static const struct arch *const SUPPORTED[] = {
    &ARCH_X86_64,
    &ARCH_AARCH64,
};

const struct arch *arch_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SUPPORTED); i++) {
        if (strcmp(SUPPORTED[i]->name, name) == 0) {
            return SUPPORTED[i];
        }
    }
    return NULL;
}

const struct arch *arch_of_elf(Elf *elf)
{
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header)) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(SUPPORTED); i++) {
        if (SUPPORTED[i]->elf_machine == header.e_machine) {
            return SUPPORTED[i];
        }
    }
    return NULL;
}

/* Not from uname, which names a 32-bit processor under `setarch linux32`. */
static const char *host_name(void)
{
    const char *platform = (const char *)getauxval(AT_PLATFORM);
    return platform ? platform : "unknown";
}

const struct arch *arch_of_host(void)
{
    return arch_named(host_name());
}

const struct arch *arch_require_host(struct error *err)
{
    const struct arch *arch = arch_of_host();
    if (!arch) {
        error_set(err, "cannot unwind stacks on this processor (%s)", host_name());
        error_remedy(err, "Record with perf, and convert it: perf script -i perf.data > perf.txt");
    }
    return arch;
}
