#include "analyzer/waits/json.h"

#include "analyzer/output/json.h"
#include "analyzer/output/profile_json.h"
#include "analyzer/waits/stack_names.h"

#include <stdlib.h>

static json_t *stack_json(const struct profile *profile, uint32_t stack)
{
    struct stack_names list = stack_names_of(profile, stack);
    json_t *names = json_of_strings(list.names.items, list.names.count);
    free(list.names.items);
    return names;
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / 1e9;
}

json_t *waker_json(const struct profile *profile, uint32_t number)
{
    if (number == 0) {
        return json_null();
    }
    struct waker waker = time_log_waker(&profile->log, number);
    bool interrupt = waker.flags & WAKER_INTERRUPT;
    return json_pack("{so si si sb sb so}", "thread", json_of_bytes(waker_name(profile, waker)),
                     "tid", interrupt ? 0 : waker.tid, "pid", interrupt ? 0 : waker.pid,
                     "interrupt", interrupt, "outside", !interrupt && waker.flags & WAKER_OUTSIDE,
                     "stack", stack_json(profile, waker.stack));
}

/* Many waits share a stack or a waker, and so share its JSON. */
struct shared_json {
    json_t **stacks;
    json_t **wakers;
};

static json_t *wait_json(const struct listed_wait *wait, const struct profile *profile,
                         struct shared_json shared)
{
    json_t **stack = &shared.stacks[wait->stack];
    json_t **waker = &shared.wakers[wait->waker];
    *stack = *stack ? json_incref(*stack) : stack_json(profile, wait->stack);
    *waker = *waker ? json_incref(*waker) : waker_json(profile, wait->waker);
    return json_pack("{so si si sf sf sf ss sb sb sb so so}", "thread",
                     json_of_bytes(stack_command(profile, wait->stack)), "tid", wait->tid, "pid",
                     wait->pid, "start", seconds(wait->start_ns), "duration",
                     seconds(wait->duration_ns), "runnable", seconds(wait->runnable_ns), "state",
                     thread_state_word(wait->state), "idle", wait->idle, "began_earlier",
                     wait->marks & ENTRY_BEGAN_EARLIER, "unfinished",
                     wait->marks & ENTRY_UNFINISHED, "stack", *stack, "waker", *waker);
}

static json_t *idling_json(const struct idling *idling, const struct profile *profile)
{
    return json_pack("{so si sf sf so}", "thread",
                     json_of_bytes(stack_command(profile, idling->stack)), "tid", idling->tid,
                     "total", seconds(idling->total_ns), "longest", seconds(idling->longest_ns),
                     "stack", stack_json(profile, idling->stack));
}

json_t *waits_json(const struct wait_list *list, const struct profile *profile, const char *file)
{
    struct shared_json shared = {memory_new(profile->stacks.count, sizeof(json_t *)),
                                 memory_new(profile->log.wakers.count + 1, sizeof(json_t *))};
    json_t *waits = json_array();
    for (size_t i = 0; i < list->waits.count; i++) {
        json_array_append_new(waits, wait_json(&list->waits.items[i], profile, shared));
    }
    free(shared.stacks);
    free(shared.wakers);
    json_t *idling = json_array();
    for (size_t i = 0; i < list->idling.count; i++) {
        json_array_append_new(idling, idling_json(&list->idling.items[i], profile));
    }
    return json_pack("{so so so}", "waits", waits, "idling", idling, "profile",
                     profile_json(profile, file));
}
