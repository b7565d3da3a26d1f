#include "analyzer/softirq/vectors.h"

#include "analyzer/query/groups.h"
#include "analyzer/query/selection.h"

#include <stdlib.h>
#include <string.h>

/* Each vector's handler, then its names in other kernels and the functions that it tail-calls,
 * which replace it in a stack. */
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

/* Outside a softirq only a vector's first name counts, since threads also call the others. */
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

static void classify_frame(struct softirq_stacks *stacks, struct softirq_context *context,
                           const struct frame *frame, const char *name)
{
    if (context->vector == NO_VECTOR) {
        int vector = context->vector = vector_of(name, context->in_softirq);
        if (vector != NO_VECTOR &&
            (!*stacks->functions[vector] || strcmp(name, handlers[vector][0]) == 0)) {
            stacks->functions[vector] = name;
        }
    } else if (context->vector == SOFTIRQ_NET_RX && context->poll == NO_POLL && !frame->inlined &&
               !is_among(name, poll_callers) && !is_among(name, handlers[SOFTIRQ_NET_RX])) {
        context->poll = (int)string_set_add(&stacks->polls, name, name_without_clone(name));
    }
}

bool softirq_is_poll(const char *name)
{
    return strstr(name, "poll") || strcmp(name, "process_backlog") == 0;
}

static int find_poll(const struct softirq_stacks *stacks, const char *name)
{
    for (size_t i = 0; i < stacks->polls.strings.count; i++) {
        const char *poll = stacks->polls.strings.items[i].bytes;
        if (softirq_is_poll(poll) && is_among(name, (const char *const[]){poll, NULL})) {
            return (int)i;
        }
    }
    return NO_POLL;
}

/* Finds known polls in softirq stacks that lack the frame of net_rx_action. */
static void classify_orphan_polls(struct softirq_stacks *stacks, const struct profile *profile)
{
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        struct softirq_context *context = &stacks->contexts[stack];
        if (context->in_softirq && context->vector == NO_VECTOR) {
            int above = stacks->contexts[profile->stacks.items[stack].parent].poll;
            const char *name = profile_string(profile, profile_leaf(profile, stack)->name);
            context->poll = above != NO_POLL ? above : find_poll(stacks, name);
        }
    }
}

struct softirq_stacks softirq_stacks_classify(const struct profile *profile)
{
    struct softirq_stacks stacks = {.contexts =
                                        memory_new(profile->stacks.count, sizeof *stacks.contexts)};
    for (size_t i = 0; i < COUNT_OF(stacks.functions); i++) {
        stacks.functions[i] = "";
    }
    struct selection softirq = {0};
    struct error err;
    bool selected = selection_make(&softirq, profile, (struct query){.text = "@softirq"}, &err);
    stacks.unavailable = event_is_wait(profile_event(profile))
                             ? "the profile is of time off the CPU"
                             : softirq.unavailable;
    bool unmarked = kernel_view(profile) == KERNEL_UNMARKED;
    stacks.contexts[STACK_EMPTY] = (struct softirq_context){false, NO_VECTOR, NO_POLL};
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        struct softirq_context *context = &stacks.contexts[stack];
        *context = stacks.contexts[profile->stacks.items[stack].parent];
        const struct frame *frame = profile_leaf(profile, stack);
        const char *name = profile_string(profile, frame->name);
        if (selected && softirq.holds[stack] && !context->in_softirq) {
            context->in_softirq = true;
            stacks.functions[NO_VECTOR] = name;
        } else if (unmarked || frame->kind == FRAME_KERNEL) {
            classify_frame(&stacks, context, frame, name);
        }
    }
    selection_release(&softirq);
    classify_orphan_polls(&stacks, profile);
    return stacks;
}

void softirq_stacks_release(struct softirq_stacks *stacks)
{
    free(stacks->contexts);
    string_set_release(&stacks->polls);
}
