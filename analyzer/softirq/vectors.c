#include "analyzer/softirq/vectors.h"

#include "analyzer/query/groups.h"
#include "analyzer/query/selection.h"

#include <stdlib.h>
#include <string.h>

/* Each vector's handler, under the names that kernels have given it, and then what it ends by
 * jumping to, which a stack shows in its place. */
static const char *const handlers[SOFTIRQ_VECTORS][7] = {
    [SOFTIRQ_HI] = {"tasklet_hi_action"},
    [SOFTIRQ_TIMER] = {"run_timer_softirq", "__run_timers", "__run_timer_base", "run_timer_base",
                       "tmigr_handle_remote"},
    [SOFTIRQ_NET_TX] = {"net_tx_action"},
    [SOFTIRQ_NET_RX] = {"net_rx_action"},
    [SOFTIRQ_BLOCK] = {"blk_done_softirq", "blk_complete_reqs"},
    [SOFTIRQ_IRQ_POLL] = {"irq_poll_softirq", "blk_iopoll_softirq"},
    [SOFTIRQ_TASKLET] = {"tasklet_action", "tasklet_action_common"},
    [SOFTIRQ_SCHED] = {"sched_balance_softirq", "run_rebalance_domains", "sched_balance_domains",
                       "rebalance_domains", "_nohz_idle_balance", "nohz_idle_balance"},
    [SOFTIRQ_HRTIMER] = {"hrtimer_run_softirq", "run_hrtimer_softirq"},
    [SOFTIRQ_RCU] = {"rcu_core_si", "rcu_process_callbacks", "rcu_core"},
};

/* These stand between net_rx_action and a device's poll. */
static const char *const poll_callers[] = {"napi_poll", "__napi_poll", NULL};

static bool is_among(const char *name, const char *const *names)
{
    size_t length = name_without_clone(name);
    for (; *names; names++) {
        if (strncmp(name, *names, length) == 0 && (*names)[length] == '\0') {
            return true;
        }
    }
    return false;
}

/* Outside a softirq only the handler itself counts: threads, too, call the others. */
static int vector_of(const char *name, bool in_softirq)
{
    for (int vector = 0; vector < SOFTIRQ_VECTORS; vector++) {
        if (is_among(name, in_softirq ? handlers[vector]
                                      : (const char *const[]){handlers[vector][0], NULL})) {
            return vector;
        }
    }
    return NO_VECTOR;
}

static void place_frame(struct softirq_nest *nest, struct softirq_place *place,
                        const struct frame *frame, const char *name)
{
    if (place->vector == NO_VECTOR) {
        int vector = place->vector = vector_of(name, place->in_softirq);
        if (vector != NO_VECTOR &&
            (!*nest->functions[vector] || strcmp(name, handlers[vector][0]) == 0)) {
            nest->functions[vector] = name;
        }
    } else if (place->vector == SOFTIRQ_NET_RX && place->poll == NO_POLL && !frame->inlined &&
               !is_among(name, poll_callers) && !is_among(name, handlers[SOFTIRQ_NET_RX])) {
        place->poll = (int)string_set_add(&nest->polls, name, name_without_clone(name));
    }
}

bool softirq_is_poll(const char *name)
{
    return strstr(name, "poll") || strcmp(name, "process_backlog") == 0;
}

static int find_poll(const struct softirq_nest *nest, const char *name)
{
    for (size_t i = 0; i < nest->polls.strings.count; i++) {
        const char *poll = nest->polls.strings.items[i].bytes;
        if (softirq_is_poll(poll) && is_among(name, (const char *const[]){poll, NULL})) {
            return (int)i;
        }
    }
    return NO_POLL;
}

/* Those that stand right beneath the entry, with net_rx_action missing. */
static void place_orphan_polls(struct softirq_nest *nest, const struct profile *profile)
{
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        struct softirq_place *place = &nest->places[stack];
        if (place->in_softirq && place->vector == NO_VECTOR) {
            int above = nest->places[profile->stacks.items[stack].parent].poll;
            const char *name = profile_string(profile, profile_leaf(profile, stack)->name);
            place->poll = above != NO_POLL ? above : find_poll(nest, name);
        }
    }
}

struct softirq_nest softirq_nest_make(const struct profile *profile)
{
    struct softirq_nest nest = {.places = memory_new(profile->stacks.count, sizeof *nest.places)};
    for (size_t i = 0; i < COUNT_OF(nest.functions); i++) {
        nest.functions[i] = "";
    }
    struct selection softirq = {0};
    struct error err;
    bool selected = selection_make(&softirq, profile, (struct query){.text = "@softirq"}, &err);
    nest.unavailable = event_is_wait(profile_event(profile)) ? "the profile is of time off the CPU"
                                                             : softirq.unavailable;
    bool unmarked = kernel_view(profile) == KERNEL_UNMARKED;
    nest.places[STACK_EMPTY] = (struct softirq_place){false, NO_VECTOR, NO_POLL};
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        struct softirq_place *place = &nest.places[stack];
        *place = nest.places[profile->stacks.items[stack].parent];
        const struct frame *frame = profile_leaf(profile, stack);
        const char *name = profile_string(profile, frame->name);
        if (selected && softirq.holds[stack] && !place->in_softirq) {
            place->in_softirq = true;
            nest.functions[NO_VECTOR] = name;
        } else if (unmarked || frame->kind == FRAME_KERNEL) {
            place_frame(&nest, place, frame, name);
        }
    }
    selection_release(&softirq);
    place_orphan_polls(&nest, profile);
    return nest;
}

void softirq_nest_release(struct softirq_nest *nest)
{
    free(nest->places);
    string_set_release(&nest->polls);
}
