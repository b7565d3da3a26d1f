/* The CPUs that the server runs on. */
#pragma once

#include "server/failure.h"

enum {
    CPU_LIMIT = 8192 /* the most that a kernel can be built for */
};

/* Ascending and distinct. */
struct cpus {
    int count;
    short numbers[CPU_LIMIT];
};

/* Reads a list such as "0-3,8". */
bool cpus_parse(struct cpus *cpus, const char *list);

/* Confines the process to `cpus`. An empty list is filled with those that it has already. */
bool cpus_claim(struct cpus *cpus, struct failure *failure);

/* Workers take the CPUs in turn. */
int cpus_of_worker(const struct cpus *cpus, int worker);

/* Each sets the CPUs of the calling thread, and so of the workers that it starts next. */
bool cpus_pin(int cpu, struct failure *failure);
bool cpus_unpin(const struct cpus *cpus, struct failure *failure);
