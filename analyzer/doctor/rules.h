/* What `doctor` knows, as tables.
 *
 * Texts are templates over facts: "{key}" is the fact's value, "{key|words}" falls back on the
 * words, "{$key|WORD}" is quoted for the shell, "{?key}" is nothing, and "<<...>>" is left out if a
 * fact in it is missing. */
#pragma once

#include "analyzer/doctor/doctor.h"

/* Any may be NULL. */
struct remedy {
    const char *cost;
    const char *action;
    const char *command;
    const char *risk;
    const char *source;
};

extern const struct remedy remedy_audit, remedy_busy_poll, remedy_clock_reads, remedy_clock_source,
    remedy_congestion, remedy_debug_info, remedy_governor, remedy_irq_affinity, remedy_irq_time,
    remedy_kernel_names, remedy_mitigations, remedy_netfilter, remedy_packet_sockets,
    remedy_perf_access, remedy_perf_blocked, remedy_pinning, remedy_qdisc, remedy_seccomp,
    remedy_steal, remedy_unwinding, remedy_interrupts, remedy_vdso_unused, remedy_record_kernel,
    remedy_clock_program, remedy_cpu_clock, remedy_perf_absent, note_tsc;

struct host_rule {
    /* All must hold. "key=PATTERN" matches as a shell's extended glob does, and "key>NUMBER"
     * compares; neither holds of a missing fact. */
    const char *when[3];
    enum check_status status;
    const char *found; /* NULL ends a list of rules */
    const struct remedy *remedy;
};

/* The first rule that holds decides. If none does, the check is unknown. */
struct host_check {
    const char *id;
    enum check_subject subject;
    const struct host_rule *rules;
};

/* Its facts are host.clocksource, input.file, input.device (the busiest) and input.part. */
struct cause {
    const char *when; /* the first that holds decides; the last is NULL, and always does */
    const char *what; /* follows "3% of the samples are in" */
    const struct remedy *remedy;
};

struct profile_rule {
    const char *id;
    const char *group;   /* of analyzer/query/groups.h */
    double warn_percent; /* from this share on */
    const struct cause *causes;
    const char *part; /* a regular expression, whose percentage of the group is input.part */
};

/* Each ends with a row whose id is NULL. */
extern const struct host_check host_checks[];
extern const struct profile_rule profile_rules[];

/* NULL leaves the four texts empty. */
void check_set_remedy(struct check *check, const struct remedy *remedy,
                      const struct profile *facts);
bool condition_holds(const char *condition, const struct profile *facts);
/* NULL gives "". Free the result. */
char *template_fill(const char *template, const struct profile *facts) NEVER_NULL;
