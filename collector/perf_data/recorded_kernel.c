#include "collector/perf_data/recorded_kernel.h"

#include "collector/symbolize/kernel/kallsyms_file.h"
#include "collector/symbolize/kernel/running_kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define KERNEL_PATH "[kernel.kallsyms]"
/* In the kernel's half of the address space, and below all code. */
#define NAMELESS_ADDRESS UINT64_C(0xffff800000000008)

void recorded_kernel_map(struct recorded_kernel *kernel, const struct mapped_file *map)
{
    if (strncmp(map->path, KERNEL_PATH, strlen(KERNEL_PATH)) != 0 || kernel->end != 0) {
        return;
    }
    kernel->start = map->start;
    kernel->end = map->end;
    kernel->reference_address = map->offset;
    snprintf(kernel->reference, sizeof kernel->reference, "%s", map->path + strlen(KERNEL_PATH));
    kernel->build_id = build_id_from((struct bytes){map->build_id, map->build_id_size});
}

/* Free the result. */
static char *cached_path(const struct build_id *id)
{
    const char *chosen = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    return string_format("%s%s/" KERNEL_PATH "/%s/kallsyms",
                         chosen ? chosen
                         : home ? home
                                : "",
                         chosen ? "" : "/.debug", build_id_text(id).digits);
}

bool recorded_kernel_is_our_build(const struct recorded_kernel *kernel,
                                  const struct perf_header *header)
{
    if (kernel->build_id.size > 0) {
        struct build_id running = running_kernel_build_id();
        return build_id_equal(&running, &kernel->build_id);
    }
    struct utsname host;
    return uname(&host) == 0 && strcmp(host.release, header->kernel_release) == 0 &&
           (!header->architecture[0] || strcmp(host.machine, header->architecture) == 0);
}

/* A pipe has no build ids. So accept the same release at the same address. */
static bool is_running(const struct recorded_kernel *kernel, const struct perf_header *header)
{
    return recorded_kernel_is_our_build(kernel, header) &&
           (kernel->build_id.size > 0 ||
            kallsyms_file_address("/proc/kallsyms", kernel->reference) ==
                kernel->reference_address);
}

struct kallsyms *recorded_kernel_symbols(struct recorded_kernel *kernel,
                                         const struct perf_header *header)
{
    const struct build_id *listed = perf_header_build_id(header, KERNEL_PATH);
    if (listed && kernel->build_id.size == 0) {
        kernel->build_id = *listed;
    }
    if (kernel->reference_address == 0) {
        return kallsyms_new(NULL);
    }
    char *cached = cached_path(&kernel->build_id);
    const char *paths[] = {is_running(kernel, header) ? "/proc/kallsyms" : NULL,
                           kernel->build_id.size > 0 ? cached : NULL};
    const char *best = NULL;
    /* Prefer the symbols of the same boot, which also name modules. */
    for (size_t i = 0; i < COUNT_OF(paths) && (!best || kernel->shift != 0); i++) {
        uint64_t address = paths[i] ? kallsyms_file_address(paths[i], kernel->reference) : 0;
        if (address != 0) {
            best = paths[i];
            kernel->shift = address - kernel->reference_address;
        }
    }
    kernel->found = best;
    struct kallsyms *kallsyms = kallsyms_new(best);
    kallsyms_set_build_id(kallsyms, &kernel->build_id);
    free(cached);
    return kallsyms;
}

uint64_t recorded_kernel_translate(const struct recorded_kernel *kernel, uint64_t address)
{
    if (kernel->shift == 0) {
        return address;
    }
    /* Each boot also puts the modules elsewhere, and each by another amount. */
    return address >= kernel->start && address < kernel->end ? address + kernel->shift
                                                             : NAMELESS_ADDRESS;
}

void recorded_kernel_note(const struct recorded_kernel *kernel, const struct perf_header *header,
                          struct profile *profile)
{
    if (!kernel->found) {
        profile_note(
            profile,
            "Kernel frames have no names: the recording's kernel%s%s is not the running "
            "one, or its addresses are hidden, and perf's cache lacks it. Read the file as "
            "root where it was recorded, or run `perf archive` there and unpack the result "
            "into ~/.debug.",
            header->kernel_release[0] ? " " : "", header->kernel_release);
    } else if (kernel->shift != 0) {
        profile_note(profile, "The kernel's symbols are from another boot than the recording, so "
                              "frames in its modules have no names.");
    }
}
