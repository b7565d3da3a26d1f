/* Hands each new connection to a worker on the CPU that received its first packet. */
#pragma once

#include "server/cpus.h"

#include <linux/filter.h>

/* The program returns a socket's position in its SO_REUSEPORT group, which is the order of the
 * calls to listen(). For a CPU without a worker it returns no valid position, and the kernel
 * falls back to its hash. Free `filter`, which is NULL without memory. */
struct sock_fprog steering_program(const struct cpus *cpus, int workers);

/* `listener` is any socket of the group. */
bool steering_attach(int listener, const struct cpus *cpus, int workers, struct failure *failure);
