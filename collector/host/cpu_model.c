#include "collector/host/cpu_model.h"

#include <stdlib.h>
#include <string.h>

/* An Arm kernel gives only numbers: those of arch/arm64/include/asm/cputype.h in its source. */
static const struct {
    long implementer;
    long part;
    const char *name;
} ARM_CORES[] = {
    {0x41, 0xd03, "Arm Cortex-A53"},   {0x41, 0xd05, "Arm Cortex-A55"},
    {0x41, 0xd07, "Arm Cortex-A57"},   {0x41, 0xd08, "Arm Cortex-A72"},
    {0x41, 0xd0b, "Arm Cortex-A76"},   {0x41, 0xd0c, "Arm Neoverse N1"},
    {0x41, 0xd40, "Arm Neoverse V1"},  {0x41, 0xd41, "Arm Cortex-A78"},
    {0x41, 0xd49, "Arm Neoverse N2"},  {0x41, 0xd4f, "Arm Neoverse V2"},
    {0x41, 0xd84, "Arm Neoverse V3"},  {0x41, 0xd8e, "Arm Neoverse N3"},
    {0x43, 0x0af, "Cavium ThunderX2"}, {0x46, 0x001, "Fujitsu A64FX"},
    {0x48, 0xd01, "HiSilicon TSV110"}, {0x6d, 0xd49, "Microsoft Azure Cobalt 100"},
    {0xc0, 0xac3, "AmpereOne"},        {0xc0, 0xac4, "AmpereOne A"},
};

static long read_number(struct host_files *files, const char *name)
{
    const char *value = host_field(host_read_start(files, "proc/cpuinfo"), name);
    return value ? strtol(value, NULL, 16) : -1;
}

char *host_cpu_model(struct host_files *files)
{
    long implementer = read_number(files, "CPU implementer");
    if (implementer < 0) {
        const char *name = host_field(host_read_start(files, "proc/cpuinfo"), "model name");
        return name ? string_format("%s", name) : NULL;
    }
    long part = read_number(files, "CPU part");
    for (size_t i = 0; i < COUNT_OF(ARM_CORES); i++) {
        if (ARM_CORES[i].implementer == implementer && ARM_CORES[i].part == part) {
            return string_format("%s", ARM_CORES[i].name);
        }
    }
    return part < 0 ? NULL
                    : string_format("Arm implementer 0x%02lx, part 0x%03lx", implementer, part);
}
