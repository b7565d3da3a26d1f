/* Finds the symbols of the kernel that a file was recorded on. Another kernel's would give every
 * address a plausible and wrong name. */
#pragma once

#include "collector/perf_data/header.h"
#include "collector/symbolize/kernel/kallsyms.h"

/* All zeros is a kernel of which nothing is known. */
struct recorded_kernel {
    uint64_t start;
    uint64_t end;
    char
        reference[HEADER_TEXT_SIZE]; /* a symbol, whose address tells where the kernel was loaded */
    uint64_t reference_address;
    struct build_id build_id;

    bool found;
    uint64_t shift; /* from the recording's addresses to those of the symbols */
};

/* Learns from a mapping of the kernel's. */
void recorded_kernel_map(struct recorded_kernel *kernel, const struct mapped_file *map);
/* Those of the running kernel, of perf's cache, or none. */
struct kallsyms *recorded_kernel_symbols(struct recorded_kernel *kernel,
                                         const struct perf_header *header);
/* The address that the symbols have for one of the recording's. */
uint64_t recorded_kernel_translate(const struct recorded_kernel *kernel, uint64_t address);
/* Says why kernel frames lack names, if they do. */
void recorded_kernel_note(const struct recorded_kernel *kernel, const struct perf_header *header,
                          struct profile *profile);
