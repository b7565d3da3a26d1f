/* Epoll's busy-poll parameters (Linux 6.9), for a server that does not set them itself. */
#pragma once

#include "collector/host/procfs.h"

bool busy_poll_is_supported(void);
/* Sets them on each epoll descriptor of the processes. Fails if there is none. */
bool busy_poll_impose(const struct id_list *pids, long microseconds, struct error *err);
