/* What the parts of a survey share. */
#pragma once

#include "collector/doctor/inspect.h"
#include "collector/host/files.h"
#include "model/facts.h"

struct survey_process {
    int pid;
    char name[32];
};

struct survey {
    const struct survey_request *request;
    struct host_files files;
    struct profile *facts;
    ARRAY(struct survey_process) processes;
};

/* Names with commas between, of which only the first few are spelled out. All zeros is empty. */
struct listing {
    struct text text;
    size_t count;
};

void listing_add(struct listing *listing, const char *format, ...) PRINTF_LIKE(2);
/* Sets the fact to the listing, or to "none" for an empty one, and releases the listing. */
void listing_finish(struct listing *listing, struct survey *survey, const char *key);

static inline bool survey_is_live(const struct survey *survey)
{
    return !survey->files.root;
}

/* Notes why the last read failed, for that check. */
void survey_unread(struct survey *survey, const char *check);
void survey_needs_privilege(struct survey *survey, const char *check, const char *to_see);
/* Sets the fact to the value, or notes why there is none. */
void survey_set_read(struct survey *survey, const char *check, const char *key, const char *value);
bool survey_fact_is(const struct survey *survey, const char *key, const char *value);
/* The pid of a process of that name; 0 if none is seen. */
int survey_find_process(const struct survey *survey, const char *name);

/* perf.paranoid; perf.reach (cpus, kernel, user or none) and perf.error (as "EPERM");
 * perf.kernel-names (yes or no); perf.event */
void survey_perf_access(struct survey *survey);
/* audit.state (absent, disabled, exempt, enabled or likely), audit.rules, audit.evidence */
void survey_audit(struct survey *survey);
/* mitigations.active, cpu.governors, steal.percent */
void survey_cpu(struct survey *survey);
/* irq.balancer, irq.queues, irq.roaming, irq.first, irq.crowded-cpu */
void survey_interrupts(struct survey *survey);
/* busy-poll.microseconds, qdisc.default, qdisc.devices, qdisc.first, tcp.congestion, irq.steering,
 * irq.device (one that has XPS), network.enter (a command's prefix) and those of the next two */
void survey_network(struct survey *survey);
/* netfilter.active, or netfilter.likely where the rules cannot be listed */
void survey_netfilter(struct survey *survey);
/* packet.sockets, packet.harmless. `table` is the path of the namespace's /proc/net/packet. */
void survey_packet_sockets(struct survey *survey, const char *table);
/* process.pid, seccomp.filtered, pinning.threads, pinning.supervisors, pinning.roaming; of the
 * first that roams, pinning.first (its id), pinning.allowed and pinning.cpu */
void survey_processes(struct survey *survey);
/* debug.program, debug.lacks (unwinding, names, lines or nothing), debug.stripped-libraries */
void survey_debug_info(struct survey *survey);
