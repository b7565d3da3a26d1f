#include "server/cpus.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

/* One cpu_set_t holds only 1024 CPUs. */
struct mask {
    cpu_set_t sets[CPU_LIMIT / CPU_SETSIZE];
};

static void mask_add(struct mask *mask, long cpu)
{
    CPU_SET_S((size_t)cpu, sizeof mask->sets, mask->sets);
}

static bool mask_has(const struct mask *mask, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof mask->sets, mask->sets);
}

static void list_mask(struct cpus *cpus, const struct mask *mask)
{
    cpus->count = 0;
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
        if (mask_has(mask, cpu)) {
            cpus->numbers[cpus->count++] = (short)cpu;
        }
    }
}

/* Returns -1 where no CPU's number stands at the cursor. */
static long parse_number(const char **cursor)
{
    if (!isdigit((unsigned char)**cursor)) {
        return -1;
    }
    char *end;
    long number = strtol(*cursor, &end, 10);
    *cursor = end;
    return number < CPU_LIMIT ? number : -1;
}

bool cpus_parse(struct cpus *cpus, const char *list)
{
    struct mask mask = {0};
    for (;; list++) {
        long first = parse_number(&list);
        long last = first;
        if (*list == '-') {
            list++;
            last = parse_number(&list);
        }
        if (first < 0 || last < first) {
            return false;
        }
        for (long cpu = first; cpu <= last; cpu++) {
            mask_add(&mask, cpu);
        }
        if (*list != ',') {
            list_mask(cpus, &mask);
            return *list == '\0';
        }
    }
}

static bool confine(const struct cpus *cpus)
{
    struct mask mask = {0};
    for (int i = 0; i < cpus->count; i++) {
        mask_add(&mask, cpus->numbers[i]);
    }
    return sched_setaffinity(0, sizeof mask.sets, mask.sets) == 0;
}

bool cpus_claim(struct cpus *cpus, struct failure *failure)
{
    /* The kernel drops the CPUs that we may not have, and says EINVAL only if none is left. */
    if (cpus->count > 0 && !confine(cpus) && errno != EINVAL) {
        return failure_from_errno(failure, NULL, "cannot choose CPUs");
    }
    struct mask granted = {0};
    if (sched_getaffinity(0, sizeof granted.sets, granted.sets) != 0) {
        return failure_from_errno(failure, NULL, "cannot find the allowed CPUs");
    }
    for (int i = 0; i < cpus->count; i++) {
        if (!mask_has(&granted, cpus->numbers[i])) {
            return failure_set(failure, "For those allowed: grep Cpus_allowed /proc/self/status",
                               "CPU %d is absent, offline or outside our cpuset", cpus->numbers[i]);
        }
    }
    list_mask(cpus, &granted);
    return true;
}

int cpus_of_worker(const struct cpus *cpus, int worker)
{
    return cpus->numbers[worker % cpus->count];
}

bool cpus_pin(int cpu, struct failure *failure)
{
    struct mask mask = {0};
    mask_add(&mask, cpu);
    return sched_setaffinity(0, sizeof mask.sets, mask.sets) == 0 ||
           failure_from_errno(failure, "--no-pin does without.", "cannot pin to CPU %d", cpu);
}

bool cpus_unpin(const struct cpus *cpus, struct failure *failure)
{
    return confine(cpus) || failure_from_errno(failure, NULL, "cannot choose CPUs");
}
