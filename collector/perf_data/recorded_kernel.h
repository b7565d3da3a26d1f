/* Finds the symbols of the kernel that a file was recorded on. Another kernel's would give every
 * address a plausible and wrong name. */
#pragma once

#include "collector/perf_data/header.h"
#include "collector/symbolize/kernel/kallsyms.h"

/* All zeros is a kernel of which nothing is known. */
struct recorded_kernel {
    uint64_t start;
    uint64_t end;
    /* A symbol whose address tells where the kernel was loaded. */
    char reference[HEADER_TEXT_SIZE];
    uint64_t reference_address;
    struct build_id build_id;

    bool found;
    uint64_t shift; /* from the recording's addresses to those of the symbols */
};

/* Takes the kernel's addresses and build id from one of its mmap records. */
void recorded_kernel_map(struct recorded_kernel *kernel, const struct mapped_file *map);
/* The recorded kernel's symbols, from the running kernel or from perf's cache. Empty if neither
 * matches. */
struct kallsyms *recorded_kernel_symbols(struct recorded_kernel *kernel,
                                         const struct perf_header *header);
/* Whether the recording has the running kernel's build id or, lacking one, its release. Call it
 * after recorded_kernel_symbols. */
bool recorded_kernel_is_our_build(const struct recorded_kernel *kernel,
                                  const struct perf_header *header);
/* Shifts a recorded address to where the symbols have the kernel. */
uint64_t recorded_kernel_translate(const struct recorded_kernel *kernel, uint64_t address);
/* Says why kernel frames lack names, if they do. */
void recorded_kernel_note(const struct recorded_kernel *kernel, const struct perf_header *header,
                          struct profile *profile);
