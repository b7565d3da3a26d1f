/* What `doctor` learns of a host, and the checks that it reports. collector/doctor/ sets the facts
 * and analyzer/doctor/rules.c judges them. Each fact and each check is declared here, once. */
#pragma once

#include "model/base/error.h"
#include "model/base/span.h"

/* Each row is an enum check_id and the id that users see. A host's report has the order of
 * host_checks[] in analyzer/doctor/rules.c. */
#define DOCTOR_CHECKS(ROW)                                                                         \
    ROW(CHECK_PERF_ACCESS, "perf-access")                                                          \
    ROW(CHECK_CLOCKSOURCE, "clocksource")                                                          \
    ROW(CHECK_VDSO, "vdso")                                                                        \
    ROW(CHECK_IRQ_TIME_ACCOUNTING, "irq-time-accounting")                                          \
    ROW(CHECK_MITIGATIONS, "mitigations")                                                          \
    ROW(CHECK_AUDIT, "audit")                                                                      \
    ROW(CHECK_NETFILTER, "netfilter")                                                              \
    ROW(CHECK_IRQ_AFFINITY, "irq-affinity")                                                        \
    ROW(CHECK_BUSY_POLL, "busy-poll")                                                              \
    ROW(CHECK_PACKET_SOCKETS, "packet-sockets")                                                    \
    ROW(CHECK_QDISC, "qdisc")                                                                      \
    ROW(CHECK_CONGESTION_CONTROL, "congestion-control")                                            \
    ROW(CHECK_CPU_GOVERNOR, "cpu-governor")                                                        \
    ROW(CHECK_STEAL, "steal")                                                                      \
    ROW(CHECK_SECCOMP, "seccomp")                                                                  \
    ROW(CHECK_PINNING, "pinning")                                                                  \
    ROW(CHECK_DEBUG_INFO, "debug-info")                                                            \
    ROW(CHECK_INTERRUPTS, "interrupts")

enum fact_type {
    FACT_TYPE_TEXT,
    FACT_TYPE_NUMBER,
    FACT_TYPE_LIST,   /* its text names the items, and its number counts them */
    FACT_TYPE_CHOICE, /* a bool or one of the enums below; it has a number and no text to show */
};

/* ROW(NAME, TYPE) declares DOCTOR_NAME, which a template spells "{NAME}". */
/* clang-format off */
#define DOCTOR_FACTS(ROW)                                                                          \
    ROW(HOST_IS_LIVE, CHOICE)           /* false for a saved copy */                               \
    ROW(SEES_EVERY_PROCESS, CHOICE)                                                                \
    ROW(KERNEL_RELEASE, TEXT)                                                                      \
    ROW(ONLINE_CPUS, TEXT)              /* such as "0-3" */                                        \
    ROW(BOOT_OPTIONS, TEXT)                                                                        \
    ROW(CONFIG_AUDITSYSCALL, TEXT)      /* the kernel's build options; "n" if not set */           \
    ROW(CONFIG_HZ, TEXT)                                                                           \
    ROW(CONFIG_IRQ_TIME_ACCOUNTING, TEXT)                                                          \
    ROW(CONFIG_NET_RX_BUSY_POLL, TEXT)                                                             \
    ROW(CONFIG_NETFILTER, TEXT)                                                                    \
    ROW(CONFIG_NF_TABLES, TEXT)                                                                    \
                                                                                                   \
    ROW(CLOCK_SOURCE, TEXT)                                                                        \
    ROW(CLOCK_AVAILABLE, TEXT)          /* the sources that the kernel offers */                   \
    ROW(CLOCK_FASTER, TEXT)             /* another of those, which the vDSO can read */            \
    ROW(CLOCK_HYPERVISOR, TEXT)                                                                    \
    ROW(CLOCK_IN_VDSO, CHOICE)          /* these three are of CLOCK_MONOTONIC */                   \
    ROW(CLOCK_LIBRARY_NS, NUMBER)                                                                  \
    ROW(CLOCK_KERNEL_NS, NUMBER)                                                                   \
                                                                                                   \
    ROW(PERF_PARANOID, NUMBER)                                                                     \
    ROW(KPTR_RESTRICT, NUMBER)                                                                     \
    ROW(PERF_SCOPE, CHOICE)             /* enum perf_scope */                                      \
    ROW(PERF_ERROR, TEXT)               /* why no event opens, such as "EPERM" */                  \
    ROW(PERF_EVENT, TEXT)               /* the event that a recording would use */                 \
    ROW(PERF_KERNEL_NAMES, CHOICE)      /* /proc/kallsyms shows addresses */                       \
                                                                                                   \
    ROW(AUDIT_STATE, CHOICE)            /* enum audit_state */                                     \
    ROW(AUDIT_RULES, TEXT)              /* such as "2 rules" */                                    \
    ROW(AUDIT_EVIDENCE, TEXT)           /* for AUDITING_LIKELY */                                  \
    ROW(MITIGATIONS_ACTIVE, LIST)                                                                  \
    ROW(CPU_GOVERNORS, LIST)                                                                       \
    ROW(CPU_GOVERNOR, TEXT)             /* if all CPUs have the same */                            \
    ROW(STEAL_PERCENT, NUMBER)                                                                     \
                                                                                                   \
    ROW(IRQ_BALANCER, NUMBER)           /* the pid of irqbalance */                                \
    ROW(IRQ_QUEUES, NUMBER)             /* how many receive queues have an interrupt */            \
    ROW(IRQ_UNPINNED, LIST)             /* those interrupts that may go to several CPUs */         \
    ROW(IRQ_FIRST, NUMBER)              /* the first unpinned one, or else the first */            \
    ROW(IRQ_FIRST_MASK, TEXT)           /* its smp_affinity */                                     \
    ROW(IRQ_CROWDED_CPU, NUMBER)        /* the CPU that all of them are pinned to */               \
    ROW(IRQ_STEERING, LIST)             /* how many queues have RPS and XPS */                     \
    ROW(XPS_DEVICE, TEXT)               /* a device on which XPS can be set */                     \
    ROW(XPS_MASK, TEXT)                 /* the xps_cpus of its first queue */                      \
                                                                                                   \
    ROW(NETWORK_ENTER, TEXT)            /* a command prefix that enters the target's namespace */  \
    ROW(BUSY_POLL_MICROSECONDS, NUMBER)                                                            \
    ROW(TCP_CONGESTION, TEXT)                                                                      \
    ROW(QDISC_DEFAULT, TEXT)                                                                       \
    ROW(QDISC_DEVICES, LIST)                                                                       \
    ROW(QDISC_FIRST, TEXT)              /* the device that the remedy's command names */           \
    ROW(QDISC_IS_DEFAULT, CHOICE)       /* known only if the kernel chose that qdisc */            \
    ROW(NETFILTER_ACTIVE, LIST)         /* hooked chains and tables */                             \
    ROW(NETFILTER_LIKELY, LIST)         /* signs of rules, where they cannot be listed */          \
    ROW(FIREWALL_KIND, CHOICE)          /* enum firewall_kind */                                   \
    ROW(FIREWALL_NFT_TABLES, TEXT)      /* those that nft can save: "inet wall ip raw" */          \
    ROW(FIREWALL_IPTABLES, TEXT)        /* the others, by their program: "filter|nat" */           \
    ROW(FIREWALL_IP6TABLES, TEXT)                                                                  \
    ROW(FIREWALL_EBTABLES, TEXT)                                                                   \
    ROW(FIREWALL_ARPTABLES, TEXT)                                                                  \
    ROW(PACKET_SOCKETS, LIST)           /* those that see IP traffic */                            \
    ROW(PACKET_HARMLESS, NUMBER)        /* how many others there are */                            \
                                                                                                   \
    ROW(PROCESS_PID, NUMBER)            /* the first of --pid */                                   \
    ROW(SECCOMP_FILTERED, LIST)                                                                    \
    ROW(PINNING_THREADS, NUMBER)                                                                   \
    ROW(PINNING_SUPERVISORS, NUMBER)    /* unpinned, but they only wait for pinned workers */      \
    ROW(PINNING_UNPINNED, NUMBER)                                                                  \
    ROW(PINNING_FIRST, NUMBER)          /* the first unpinned thread's id, */                      \
    ROW(PINNING_ALLOWED, TEXT)          /* the CPUs that it may run on, */                         \
    ROW(PINNING_CPU, NUMBER)            /* and the first of those */                               \
    ROW(DEBUG_PROGRAM, TEXT)            /* the program that lacks the most */                      \
    ROW(DEBUG_LACKS, CHOICE)            /* enum debug_lack */                                      \
    ROW(DEBUG_STRIPPED_LIBRARIES, LIST)                                                            \
                                                                                                   \
    /* The analyzer sets these. */                                                                 \
    ROW(OBSTACLE, TEXT)                 /* the entry of `obstacles` for the check being judged */  \
    ROW(INPUT_FILE, TEXT)               /* the profile's path */                                   \
    ROW(INPUT_DEVICE, TEXT)             /* its busiest network device */                           \
    ROW(INPUT_PART, NUMBER)             /* a rule's `parts`, as percentages of its group */        \
    ROW(INPUT_OTHER_PART, NUMBER)
/* clang-format on */

/* The most that perf_event_open lets this user sample. */
enum perf_scope {
    SCOPE_NONE,
    SCOPE_USER,   /* the user stacks of their own processes */
    SCOPE_KERNEL, /* and those processes' kernel stacks */
    SCOPE_CPUS,
};

enum audit_state {
    AUDITING_ABSENT, /* not built into the kernel */
    AUDITING_DISABLED,
    AUDITING_EXEMPT, /* enabled, but a rule exempts every new task */
    AUDITING_ENABLED,
    AUDITING_LIKELY, /* the kernel cannot be asked, and there are signs of it */
};

enum firewall_kind {
    FIREWALL_LEGACY, /* no chain of nftables is hooked */
    FIREWALL_SAVABLE,
    FIREWALL_UNSAVABLE, /* a table of nftables could not be restored once it was removed */
};

/* What a program's file lacks for a full profile, the worst first. */
enum debug_lack {
    LACKS_UNWINDING,
    LACKS_NAMES,
    LACKS_LINES,
    LACKS_NOTHING,
    LACK_UNKNOWN,
};

/* clang-format off */
enum check_id {
#define CHECK_ENUMERATOR(enumerator, name) enumerator,
    DOCTOR_CHECKS(CHECK_ENUMERATOR)
#undef CHECK_ENUMERATOR
    CHECK_ID_COUNT
};

enum doctor_fact {
    NO_DOCTOR_FACT, /* never set */
#define FACT_ENUMERATOR(name, type) DOCTOR_##name,
    DOCTOR_FACTS(FACT_ENUMERATOR)
#undef FACT_ENUMERATOR
    DOCTOR_FACT_COUNT
};
/* clang-format on */

struct fact_value {
    char *text; /* NULL if the fact is not known */
    double number;
};

/* Owns its strings. All zeros knows nothing. */
struct doctor_facts {
    struct fact_value values[DOCTOR_FACT_COUNT];
    /* For a check whose facts could not all be learnt; otherwise NULL. */
    char *obstacles[CHECK_ID_COUNT];  /* what stood in the way */
    char *needs_root[CHECK_ID_COUNT]; /* what root would have seen */
};

void doctor_facts_release(struct doctor_facts *facts);

/* Use the setter of the fact's type. Each replaces what was there. */

/* A text, or a number as it is to be shown. Rules compare the number so shown. */
void doctor_fact_set(struct doctor_facts *facts, enum doctor_fact fact, const char *text);
void doctor_fact_format(struct doctor_facts *facts, enum doctor_fact fact, const char *format, ...)
    PRINTF_LIKE(3);
void doctor_fact_set_list(struct doctor_facts *facts, enum doctor_fact fact, const char *items,
                          size_t count);
void doctor_fact_choose(struct doctor_facts *facts, enum doctor_fact fact, int choice);

void doctor_set_obstacle(struct doctor_facts *facts, enum check_id check, const char *format, ...)
    PRINTF_LIKE(3);
void doctor_set_needs_root(struct doctor_facts *facts, enum check_id check, const char *to_see);

/* NULL if the fact is not known. */
const char *doctor_fact_text(const struct doctor_facts *facts, enum doctor_fact fact);
/* NAN if the fact is not known, so that it is neither equal to nor above any number. */
double doctor_fact_number(const struct doctor_facts *facts, enum doctor_fact fact);

enum fact_type doctor_fact_type(enum doctor_fact fact);
/* By its name in DOCTOR_FACTS; NO_DOCTOR_FACT if there is none. */
enum doctor_fact doctor_fact_named(struct span name);
const char *check_id_name(enum check_id check);
