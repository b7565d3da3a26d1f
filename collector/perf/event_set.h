/* The open events. An attachment has every event on each CPU: of a thread and all that it starts
 * later, of a cgroup, or of the whole machine.
 *
 * A thread can briefly have two attachments: it may have inherited one just before we attached to
 * it, or we are replacing them all to resize the stack copy. Attachments are numbered in the order
 * of opening, and only the records of a thread's newest count, since that one misses nothing. */
#pragma once

#include "collector/host/perf_syscall.h"
#include "collector/perf/cpu_rings.h"

struct attachment {
    /* Of each event. The kernel numbers events in the order of opening, too. */
    uint64_t first_ids[EVENT_LIMIT];
    int *descriptors; /* by event and then by CPU ring, or -1; NULL once closed */
};

struct event_set_totals {
    struct event_total events[EVENT_LIMIT];
    uint64_t lost; /* records of every kind; 0 before Linux 6.0 */
};

struct event_set {
    const struct cpu_rings *cpu_rings;
    const struct event_list *sampled;
    /* These four are of attachments from now on. */
    uint32_t stack_copy;
    bool omits_returns; /* the kernel follows no frame pointers of user code */
    bool enable_on_exec;
    bool exclude_idle; /* where the event allows */
    ARRAY(struct attachment) attachments;
    size_t open_count;
    int programs[EVENT_LIMIT]; /* of BPF, which run at each sample of an event; 0 for none */
    bool wakes_at_each_sample; /* and records switches, for a reader that waits on each ring */
    struct event_set_totals closed;
    /* If set, is called between attachments. Going through thousands takes longer than a ring
     * lasts, so this is the chance to read the rings. It must not change the set. */
    void (*meanwhile)(void *context);
    void *context;
};

void event_set_destruct(struct event_set *events);

/* Opens an attachment, disabled. `target` is a thread, EVERY_THREAD, or with PERF_FLAG_PID_CGROUP
 * a cgroup's descriptor. On failure errno says why. */
bool event_set_attach(struct event_set *events, int target, unsigned long flags);
/* These act on the attachments from `first` to before `past`. */
void event_set_enable(const struct event_set *events, size_t first, size_t past, bool enabled);
void event_set_close(struct event_set *events, size_t first, size_t past);

/* Call it after setting `programs`, for the attachments that are open. The events that threads have
 * already inherited go on without them. */
void event_set_give_programs(const struct event_set *events);

/* Whether the kernel has ended an open attachment, as it does when its thread exits. */
bool event_set_has_ended(const struct event_set *events, size_t attachment);
/* The number of the attachment that a record's event belongs to. */
size_t event_set_attachment_of(const struct event_set *events, uint64_t id);
/* The number of that event in the list. */
size_t event_set_event_of(const struct event_set *events, uint64_t id);
/* Since the start, closed attachments included. */
struct event_set_totals event_set_totals(const struct event_set *events);
