/* Tells a thread's normal idling from the waits that hold it up. */
#pragma once

#include "model/profile.h"

struct idle_waits;

struct idle_waits *idle_waits_find(const struct profile *profile) NEVER_NULL;
void idle_waits_free(struct idle_waits *idle);

/* Whether the thread's time in this stack is a sleep, a join, or the poll or queue at which its
 * thread usually waits for work. Waiting for a CPU is never idling. */
bool idle_waits_has(const struct idle_waits *idle, int32_t tid, uint32_t stack);

/* Marks each wait of the log with the verdict, which then holds in any part of the profile. */
void idle_waits_judge(struct profile *profile);
