/* What our load generator loads, and how. */
#pragma once

#include "model/cpu_list.h"

#include <sys/socket.h>

/* What it points to outlives the generator. */
struct load_target {
    struct sockaddr_storage address;
    socklen_t address_length;
    int network_namespace; /* an open descriptor; -1 to stay in the caller's */
    const char *request;
    size_t request_length;

    size_t connections;
    size_t threads;              /* at most one for each connection */
    const struct cpu_list *cpus; /* the threads are pinned to these in turn */
    double rate;                 /* requests a second; 0 for a closed loop */
    uint64_t patience_ns;        /* after so long without any answer, open requests time out */
};
