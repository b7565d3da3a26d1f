/* Asks the running kernel for the names of a few addresses. Having it print all of its symbols, as
 * /proc/kallsyms does, can cost as much as the rest of a recording. */
#pragma once

#include "collector/bpf/loader.h"
#include "collector/symbolize/naming.h"

/* The program that asks. NULL before Linux 5.13, without CAP_BPF and CAP_PERFMON, under a seccomp
 * filter, and in a build without clang. */
struct loader *kallsyms_bpf_load(void);

/* As kallsyms_file_name, with the same names. False if the file could name more, as it always can
 * if `loader` is NULL. */
bool kallsyms_bpf_name(const struct loader *loader, const struct naming *namings, size_t count,
                       struct profile *profile, struct frame *frames);
