/* Has epoll_wait poll the network device before it sleeps, with no host-wide setting. */
#pragma once

#include "server/failure.h"

/* Does nothing, on any kernel, when `microseconds` is 0. */
bool busy_poll_set(int epoll, long microseconds, struct failure *failure);
