/* Which systemd unit or container each sampled process belongs to, by its cgroup. */
#pragma once

#include "model/base/pair_set.h"
#include "model/base/span.h"
#include "model/base/string_set.h"
#include "model/base/text.h"

#include <sys/types.h>

struct process_service {
    pid_t parent;  /* 0 if its fork was not seen */
    uint32_t name; /* in `names`, plus one; 0 until it is sampled */
};

/* All zeros is empty. */
struct services {
    struct pair_set pids;
    ARRAY(struct process_service) processes;
    struct string_set names;
};

void services_note_fork(struct services *services, pid_t pid, pid_t parent);
/* Call while the process is likely to be there still. One that is gone takes its parent's. */
void services_note_sample(struct services *services, pid_t pid);
const char *services_name(const struct services *services, pid_t pid);
void services_release(struct services *services);

/* Appends the name of the innermost container or unit in a cgroup's path, or else the path. */
void service_of_cgroup(struct span path, struct text *name);
