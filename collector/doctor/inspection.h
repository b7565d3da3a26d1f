/* What the parts of a survey share. */
#pragma once

#include "collector/doctor/inspect.h"
#include "collector/host/files.h"
#include "model/host_facts.h"

struct inspection_process {
    int pid;
    char name[32];
};

struct inspection {
    const struct inspection_request *request;
    struct host_files files;
    struct profile *facts;
    ARRAY(struct inspection_process) processes;
};

/* Names with commas between, of which only the first few are spelled out. All zeros is empty. */
struct listing {
    struct text text;
    size_t count;
};

void listing_add(struct listing *listing, const char *format, ...) PRINTF_LIKE(2);
/* Sets the fact to the listing, or to "none" for an empty one, and releases the listing. */
void listing_finish(struct listing *listing, struct inspection *inspection, const char *key);

static inline bool inspection_is_live(const struct inspection *inspection)
{
    return !inspection->files.root;
}

/* Notes why the last read failed, for that check. */
void inspection_unread(struct inspection *inspection, const char *check);
void inspection_needs_privilege(struct inspection *inspection, const char *check,
                                const char *to_see);
/* Sets the fact to the value, or notes why there is none. */
void inspection_set_read(struct inspection *inspection, const char *check, const char *key,
                         const char *value);
bool inspection_fact_is(const struct inspection *inspection, const char *key, const char *value);
/* The pid of a process of that name; 0 if none is seen. */
int inspection_find_process(const struct inspection *inspection, const char *name);

/* perf.paranoid; perf.reach (cpus, kernel, user or none) and perf.error (as "EPERM");
 * perf.kernel-names (yes or no); perf.event */
void inspect_perf_access(struct inspection *inspection);
/* audit.state (absent, disabled, exempt, enabled or likely), audit.rules, audit.evidence */
void inspect_audit(struct inspection *inspection);
/* mitigations.active, cpu.governors, steal.percent */
void inspect_cpu(struct inspection *inspection);
/* irq.balancer, irq.queues, irq.roaming, irq.first, irq.crowded-cpu */
void inspect_interrupts(struct inspection *inspection);
/* busy-poll.microseconds, qdisc.default, qdisc.devices, qdisc.first, tcp.congestion, irq.steering,
 * irq.device (one that has XPS), network.enter (a command's prefix) and those of the next two */
void inspect_network(struct inspection *inspection);
/* netfilter.active, or netfilter.likely where the rules cannot be listed */
void inspect_netfilter(struct inspection *inspection);
/* packet.sockets, packet.harmless. `table` is the path of the namespace's /proc/net/packet. */
void inspect_packet_sockets(struct inspection *inspection, const char *table);
/* process.pid, seccomp.filtered, pinning.threads, pinning.supervisors, pinning.roaming; of the
 * first that roams, pinning.first (its id), pinning.allowed and pinning.cpu */
void inspect_processes(struct inspection *inspection);
/* debug.program, debug.lacks (unwinding, names, lines or nothing), debug.stripped-libraries */
void inspect_debug_info(struct inspection *inspection);
