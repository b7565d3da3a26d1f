/* The inspectors, each in the file of its name. Each sets the facts of model/doctor_facts.h that it
 * can learn. For those that it cannot, it records the obstacle under the check that needs them. */
#pragma once

#include "collector/doctor/inspection.h"

void inspect_perf_access(struct inspection *inspection);
void inspect_audit(struct inspection *inspection);
void inspect_cpu(struct inspection *inspection);
void inspect_interrupts(struct inspection *inspection);
/* Also runs the next two, in the network namespace of the request's first process. */
void inspect_network(struct inspection *inspection);
void inspect_netfilter(struct inspection *inspection);
/* `table` is the path of the namespace's /proc/net/packet. */
void inspect_packet_sockets(struct inspection *inspection, const char *table);

/* These two need a request that has a pid. */
void inspect_processes(struct inspection *inspection);
void inspect_debug_info(struct inspection *inspection);
