#include "collector/perf_data/rounds.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELD_LIMIT =
        512 * 1024 * 1024, /* for files without marks: past it, the older half is handed over */
    RECORD_OVERHEAD = sizeof(struct held_record) + 16,
};

void rounds_release(struct rounds *rounds)
{
    for (size_t i = 0; i < rounds->held.count; i++) {
        free(rounds->held.items[i].header);
    }
    free(rounds->held.items);
}

static int by_time(const void *first, const void *second)
{
    const struct held_record *left = first;
    const struct held_record *right = second;
    if (left->time != right->time) {
        return left->time < right->time ? -1 : 1;
    }
    return left->arrival < right->arrival ? -1 : 1;
}

static void hand_over(struct rounds *rounds, uint64_t until, size_t bytes_to_keep)
{
    if (rounds->held.count == 0) {
        return;
    }
    struct held_record *held = rounds->held.items;
    qsort(held, rounds->held.count, sizeof *held, by_time);
    size_t done = 0;
    for (; done < rounds->held.count && held[done].time <= until &&
           rounds->held_bytes > bytes_to_keep;
         done++) {
        rounds->held_bytes -= held[done].header->size + (size_t)RECORD_OVERHEAD;
        rounds->receive(rounds->context, &held[done]);
        free(held[done].header);
    }
    rounds->held.count -= done;
    memmove(held, held + done, rounds->held.count * sizeof *held);
}

void rounds_add(struct rounds *rounds, const struct perf_event_header *header, uint64_t time,
                uint32_t event)
{
    void *copy = memcpy(memory_resize(NULL, header->size, 1), header, header->size);
    ARRAY_PUSH(rounds->held, (struct held_record){time, rounds->arrivals++, event, copy});
    rounds->held_bytes += header->size + (size_t)RECORD_OVERHEAD;
    rounds->newest = time > rounds->newest ? time : rounds->newest;
    if (rounds->held_bytes > HELD_LIMIT) {
        hand_over(rounds, UINT64_MAX, HELD_LIMIT / 2);
    }
}

void rounds_mark(struct rounds *rounds)
{
    hand_over(rounds, rounds->newest_before_mark, 0);
    rounds->newest_before_mark = rounds->newest;
}

void rounds_finish(struct rounds *rounds)
{
    hand_over(rounds, UINT64_MAX, 0);
}
