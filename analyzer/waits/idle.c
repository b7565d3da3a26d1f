#include "analyzer/waits/idle.h"

#include "analyzer/waits/wait_kinds.h"
#include "model/base/pair_set.h"
#include "model/thread_state.h"

#include <stdlib.h>

enum {
    /* A thread usually waits at a place that has at least one part in this many of the time of the
     * place where it idles most. */
    USUAL_PART = 4
};

/* A place is a stack's user functions, whichever of their calls and of the kernel's paths led on.
 */
struct stack_facts {
    uint32_t place;
    enum wait_kind kind;
};

struct idle_waits {
    const struct profile *profile;
    struct stack_facts *stacks;
    struct pair_set places; /* (the caller's place, a name) is the place of its number plus one */

    struct pair_set sums; /* (tid, place); (tid, ANY_PLACE) for the most of them */
    ARRAY(uint64_t) weights;
    struct pair_set verdicts; /* (tid and stack, whether it is idle) of the entries that have one */
};

static const uint64_t ANY_PLACE = UINT64_MAX;

static void describe_stacks(struct idle_waits *idle)
{
    const struct profile *profile = idle->profile;
    uint8_t *kinds = memory_new(profile->frames.count, sizeof *kinds);
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        size_t first = profile_first_alike(profile, i);
        if (frame->kind != FRAME_COMMAND) {
            kinds[i] = first < i ? kinds[first]
                                 : (uint8_t)wait_kind_of(profile_string(profile, frame->name));
        }
    }
    for (uint32_t i = STACK_EMPTY + 1; i < profile->stacks.count; i++) {
        struct stack stack = profile->stacks.items[i];
        const struct frame *frame = &profile->frames.items[stack.frame];
        struct stack_facts facts = idle->stacks[stack.parent];
        if (frame_is_code(frame) && frame->kind != FRAME_KERNEL) {
            facts.place = pair_set_add(&idle->places, facts.place, frame->name) + 1;
        }
        facts.kind = kinds[stack.frame] > facts.kind ? kinds[stack.frame] : facts.kind;
        idle->stacks[i] = facts;
    }
    free(kinds);
}

static enum wait_kind kind_of_wait(const struct idle_waits *idle, uint32_t stack)
{
    bool blocked = stack_state(idle->profile, stack) == STATE_BLOCKED;
    return blocked ? idle->stacks[stack].kind : WAIT_OTHER;
}

static uint64_t *weight_at(struct idle_waits *idle, int32_t tid, uint64_t place)
{
    uint32_t id = pair_set_add(&idle->sums, (uint32_t)tid, place);
    if (id == idle->weights.count) {
        ARRAY_PUSH(idle->weights, 0);
    }
    return &idle->weights.items[id];
}

static void weigh_places(struct idle_waits *idle)
{
    const struct profile *profile = idle->profile;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        enum wait_kind kind = kind_of_wait(idle, row->stack);
        if (kind == WAIT_FOR_WORK || kind == WAIT_CHOSEN) {
            uint64_t *here = weight_at(idle, row->tid, idle->stacks[row->stack].place);
            uint64_t weight = *here += profile_value(profile, i).weight;
            uint64_t *most = weight_at(idle, row->tid, ANY_PLACE);
            *most = weight > *most ? weight : *most;
        }
    }
}

static void gather_verdicts(struct idle_waits *idle)
{
    const struct time_log *log = &idle->profile->log;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        if (entry->marks & ENTRY_JUDGED) {
            pair_set_add(&idle->verdicts, hash_join((uint32_t)entry->tid, entry->stack),
                         (entry->marks & ENTRY_IDLE) != 0);
        }
    }
}

struct idle_waits *idle_waits_find(const struct profile *profile)
{
    struct idle_waits *idle = memory_new(1, sizeof *idle);
    idle->profile = profile;
    if (event_is_wait(profile_event(profile))) {
        idle->stacks = memory_new(profile->stacks.count, sizeof *idle->stacks);
        describe_stacks(idle);
        weigh_places(idle);
        gather_verdicts(idle);
    }
    return idle;
}

void idle_waits_free(struct idle_waits *idle)
{
    if (!idle) {
        return;
    }
    free(idle->stacks);
    pair_set_release(&idle->places);
    pair_set_release(&idle->sums);
    pair_set_release(&idle->verdicts);
    free(idle->weights.items);
    free(idle);
}

static uint64_t found_weight(const struct idle_waits *idle, int32_t tid, uint64_t place)
{
    uint32_t id = 0;
    return pair_set_find(&idle->sums, (uint32_t)tid, place, &id) ? idle->weights.items[id] : 0;
}

bool idle_waits_has(const struct idle_waits *idle, int32_t tid, uint32_t stack)
{
    if (!idle->stacks) {
        return false;
    }
    enum wait_kind kind = kind_of_wait(idle, stack);
    if (kind != WAIT_FOR_WORK) {
        return kind == WAIT_CHOSEN;
    }
    for (uint32_t verdict = false, id; verdict <= true; verdict++) {
        if (pair_set_find(&idle->verdicts, hash_join((uint32_t)tid, stack), verdict, &id)) {
            return verdict;
        }
    }
    return found_weight(idle, tid, idle->stacks[stack].place) >=
           found_weight(idle, tid, ANY_PLACE) / USUAL_PART;
}

void idle_waits_judge(struct profile *profile)
{
    struct idle_waits *idle = idle_waits_find(profile);
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        struct log_entry *entry = &profile->log.entries.items[i];
        if (entry->marks & ENTRY_WAIT) {
            entry->marks |= idle_waits_has(idle, entry->tid, entry->stack)
                                ? ENTRY_JUDGED | ENTRY_IDLE
                                : ENTRY_JUDGED;
        }
    }
    idle_waits_free(idle);
}
