#include "analyzer/waits/wait_list.h"

#include "analyzer/waits/idle.h"
#include "analyzer/waits/own_frame.h"
#include "model/base/pair_set.h"

#include <stdlib.h>

static uint32_t place_of(const struct profile *profile, uint32_t stack)
{
    uint32_t own = own_frame_of(profile, stack);
    return own == STACK_EMPTY ? 0 : profile_leaf(profile, own)->name;
}

static uint64_t end_of(const struct listed_wait *wait)
{
    return wait->start_ns + wait->duration_ns;
}

/* A wait comes in pieces: its blocked and its runnable part, and one for each profile of a series.
 * Waiting for a CPU after idling is a wait of its own, since only that part held the thread up. */
static bool continues(const struct listed_wait *wait, const struct listed_wait *piece,
                      uint8_t piece_marks)
{
    bool meets = wait->tid == piece->tid && piece->start_ns <= end_of(wait) + 2ULL * SAMPLE_TICK_NS;
    if (piece_marks & ENTRY_CONTINUES) {
        return meets && wait->state == STATE_BLOCKED && !wait->idle;
    }
    return meets && wait->marks & ENTRY_UNFINISHED && piece_marks & ENTRY_BEGAN_EARLIER &&
           wait->state == piece->state;
}

static void add_piece(struct wait_list *list, const struct listed_wait *piece, uint8_t marks)
{
    struct listed_wait *last = list->waits.count ? &list->waits.items[list->waits.count - 1] : NULL;
    if (!last || !continues(last, piece, marks)) {
        ARRAY_PUSH(list->waits, *piece);
        return;
    }
    last->duration_ns += piece->duration_ns;
    last->runnable_ns += piece->runnable_ns;
    last->waker = piece->waker ? piece->waker : last->waker;
    last->marks = (last->marks & ENTRY_BEGAN_EARLIER) | (piece->marks & ENTRY_UNFINISHED);
}

static void list_waits(struct wait_list *list, const struct profile *profile,
                       const struct idle_waits *idle)
{
    for (size_t i = 0; i < profile->log.entries.count; i++) {
        const struct log_entry *entry = &profile->log.entries.items[i];
        if (entry->event != 0 || !(entry->marks & ENTRY_WAIT)) {
            continue;
        }
        enum thread_state state = stack_state(profile, entry->stack);
        struct listed_wait piece = {
            .start_ns = profile->origin.offset_ns + entry->time_ns,
            .duration_ns = entry->duration_ns,
            .runnable_ns = state == STATE_RUNNABLE ? entry->duration_ns : 0,
            .stack = entry->stack,
            .pid = entry->pid,
            .tid = entry->tid,
            .waker = entry->waker,
            .state = state,
            .marks = entry->marks & (ENTRY_BEGAN_EARLIER | ENTRY_UNFINISHED),
            .idle = idle_waits_has(idle, entry->tid, entry->stack),
        };
        add_piece(list, &piece, entry->marks);
    }
}

struct idling_index {
    struct pair_set places; /* (tid, the name of the own frame) */
    uint32_t *names;        /* by stack: that name plus one, or 0 until it is needed */
};

static struct idling *find_idling(struct wait_list *list, struct idling_index *index,
                                  const struct profile *profile, int32_t tid, uint32_t stack)
{
    if (index->names[stack] == 0) {
        index->names[stack] = 1 + place_of(profile, stack);
    }
    uint32_t id = pair_set_add(&index->places, (uint32_t)tid, index->names[stack]);
    if (id == list->idling.count) {
        ARRAY_PUSH(list->idling, {.stack = stack, .tid = tid});
    }
    return &list->idling.items[id];
}

static void sum_idling(struct wait_list *list, const struct profile *profile,
                       const struct idle_waits *idle)
{
    struct idling_index index = {.names = memory_new(profile->stacks.count, sizeof(uint32_t))};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        if (idle_waits_has(idle, row->tid, row->stack)) {
            find_idling(list, &index, profile, row->tid, row->stack)->total_ns +=
                1000 * profile_value(profile, i).weight;
        }
    }
    for (size_t i = 0; i < list->waits.count; i++) {
        const struct listed_wait *wait = &list->waits.items[i];
        struct idling *idling =
            wait->idle ? find_idling(list, &index, profile, wait->tid, wait->stack) : NULL;
        if (idling && wait->duration_ns > idling->longest_ns) {
            idling->longest_ns = wait->duration_ns;
            idling->stack = wait->stack;
        }
    }
    pair_set_release(&index.places);
    free(index.names);
}

static int compare(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

static int longest_first(const void *left, const void *right)
{
    const struct listed_wait *one = left;
    const struct listed_wait *other = right;
    int order = compare(other->duration_ns, one->duration_ns);
    order = order ? order : compare(one->start_ns, other->start_ns);
    return order ? order : compare((uint32_t)one->tid, (uint32_t)other->tid);
}

static int most_time_first(const void *left, const void *right)
{
    const struct idling *one = left;
    const struct idling *other = right;
    int order = compare(other->total_ns, one->total_ns);
    return order ? order : compare((uint32_t)one->tid, (uint32_t)other->tid);
}

bool wait_list_make(struct wait_list *list, const struct profile *profile, struct error *err)
{
    *list = (struct wait_list){0};
    const struct event *event = profile_event(profile);
    if (!event_is_wait(event) || profile->log.entries.count == 0) {
        error_set(err, event_is_wait(event) ? "the input has only the sums of its waits"
                                            : "the input has no waits");
        return error_remedy(err, "Record with --wall or --off-cpu, and --wakers, to an .svg or a "
                                 ".pb.gz file.");
    }
    if (event->unit.kind != UNIT_MICROSECONDS) {
        error_set(err, "--waits needs the time of each wait, and not their number");
        return error_remedy(err, "Leave out --weight samples.");
    }
    ARRAY_RESERVE(list->waits, 1);
    ARRAY_RESERVE(list->idling, 1);
    struct idle_waits *idle = idle_waits_find(profile);
    list_waits(list, profile, idle);
    sum_idling(list, profile, idle);
    idle_waits_free(idle);
    qsort(list->waits.items, list->waits.count, sizeof *list->waits.items, longest_first);
    qsort(list->idling.items, list->idling.count, sizeof *list->idling.items, most_time_first);
    return true;
}

/* The waker's last wait at the same place, if that ended while this one was blocked. */
static const struct listed_wait *find_one_ahead(const struct wait_list *list,
                                                const struct profile *profile,
                                                const struct listed_wait *wait)
{
    struct waker waker =
        wait->waker ? time_log_waker(&profile->log, wait->waker) : (struct waker){0};
    const struct listed_wait *ahead = NULL;
    for (size_t i = 0; wait->waker && waker.flags == 0 && i < list->waits.count; i++) {
        const struct listed_wait *other = &list->waits.items[i];
        if (other->tid == waker.tid && other->state == STATE_BLOCKED && other->waker != 0 &&
            end_of(other) > wait->start_ns && end_of(other) < end_of(wait) - wait->runnable_ns &&
            (!ahead || end_of(other) > end_of(ahead)) &&
            place_of(profile, other->stack) == place_of(profile, wait->stack)) {
            ahead = other;
        }
    }
    return ahead;
}

const struct listed_wait *wait_list_head_of_queue(const struct wait_list *list,
                                                  const struct profile *profile,
                                                  const struct listed_wait *wait)
{
    const struct listed_wait *head = wait;
    /* Only those that were ahead of `wait` count. A busy lock's queue is never empty. */
    for (const struct listed_wait *ahead;
         (ahead = find_one_ahead(list, profile, head)) && end_of(ahead) > wait->start_ns;) {
        head = ahead;
    }
    return head;
}

void wait_list_release(struct wait_list *list)
{
    free(list->waits.items);
    free(list->idling.items);
}
