#include "analyzer/softirq/nest.h"

#include "analyzer/groups.h"
#include "analyzer/selection.h"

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

static uint32_t place_beneath(struct softirq_nest *nest, uint32_t caller_place,
                              const struct frame *frame, const char *name)
{
    if (caller_place == SOFTIRQ_NET_RX && !frame->inlined && !is_among(name, poll_callers) &&
        !is_among(name, handlers[SOFTIRQ_NET_RX])) {
        return PLACE_FIRST_POLL + string_set_add(&nest->polls, name, name_without_clone(name));
    }
    for (uint32_t vector = 0; caller_place == PLACE_ENTRY && vector < SOFTIRQ_VECTORS; vector++) {
        if (is_among(name, handlers[vector])) {
            bool is_first = !*nest->functions[vector] || strcmp(name, handlers[vector][0]) == 0;
            nest->functions[vector] = is_first ? name : nest->functions[vector];
            return vector;
        }
    }
    return caller_place;
}

struct softirq_nest softirq_nest_make(const struct profile *profile)
{
    struct softirq_nest nest = {.places = memory_new(profile->stacks.count, sizeof(uint32_t))};
    for (size_t i = 0; i < COUNT_OF(nest.functions); i++) {
        nest.functions[i] = "";
    }
    struct selection softirq = {0};
    struct error err;
    bool selected = selection_make(&softirq, profile, (struct query){.text = "@softirq"}, &err);
    nest.unavailable =
        profile->origin.off_cpu ? "the profile is of time off the CPU" : softirq.unavailable;
    nest.places[STACK_EMPTY] = PLACE_OUTSIDE;
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        uint32_t caller_place = nest.places[profile->stacks.items[stack].parent];
        const struct frame *frame = profile_leaf(profile, stack);
        const char *name = profile_string(profile, frame->name);
        if (!selected || !softirq.holds[stack]) {
            nest.places[stack] = PLACE_OUTSIDE;
        } else if (caller_place == PLACE_OUTSIDE) {
            nest.places[stack] = PLACE_ENTRY;
            nest.functions[PLACE_ENTRY] = name;
        } else {
            nest.places[stack] = place_beneath(&nest, caller_place, frame, name);
        }
    }
    selection_release(&softirq);
    return nest;
}

void softirq_nest_release(struct softirq_nest *nest)
{
    free(nest->places);
    string_set_release(&nest->polls);
}
