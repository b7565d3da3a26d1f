/* What the readers of Python's frames need to know from /proc. */
#pragma once

#include "collector/bpf/python.h"

#include <sys/types.h>

bool python_key_read(struct python_key *key, pid_t pid, pid_t tid);
/* Where the thread ran last, or is queued. -1 if it is gone. */
int python_cpu_of(pid_t pid, pid_t tid);
/* The thread's id as it knows it itself, which differs from ours in a container. 0 if it is gone.
 */
uint32_t python_own_tid(pid_t pid, pid_t tid);

/* Whether a file's name is like python3.12 or libpython3.12.so. */
bool python_is_own_file(const char *path);
/* A guess from its words and its first line, which only tells whether to get ready for Python. */
bool python_seems_run_by(char *const *command);
