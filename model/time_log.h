/* When each sample was taken and each wait lasted. Rows hold the totals; an entry is one piece of a
 * row, with its exact time. A profile has one log, and so does a recording that is being counted.
 *
 * The log is bounded. When it is full, it thins out: an entry that weighs less than its event's
 * threshold stays with probability weight / threshold, and then stands for those that went. */
#pragma once

#include "model/row_table.h"

enum {
    TIME_LOG_LIMIT = 160000, /* entries */
    /* Times are rounded down to these. Finer ones would store mostly the timer's jitter. */
    SAMPLE_TICK_NS = 100000,
    WAIT_TICK_NS = 1000,
};

/* The numbers are stored in profiles, and repeated as MARK in the viewer's log.js. */
enum entry_mark {
    ENTRY_WAIT = 1,          /* and not a sample */
    ENTRY_BEGAN_EARLIER = 2, /* than the recording, or the part of it that was kept */
    ENTRY_UNFINISHED = 4,    /* when that ended */
    ENTRY_CONTINUES = 8,     /* the runnable end of a wait whose blocked part comes before it */
    /* Whether a wait is its thread's normal idling shows only in the whole recording. So that is
     * judged before a part is taken, and the part keeps the verdict. */
    ENTRY_IDLE = 16,
    ENTRY_JUDGED = 32,
    ENTRY_MARKS = 63,
};

struct log_entry {
    uint64_t time_ns;     /* since the start */
    uint64_t duration_ns; /* 0 for a sample */
    /* In the event's unit. A short wait that was sampled weighs more than it lasted. */
    uint64_t weight;
    uint32_t stack; /* this and the next four are its row's */
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    uint8_t flags;
    uint8_t event;
    uint8_t marks;
    uint32_t waker; /* for time_log_waker; 0 if it is not known */
};

/* Stored in profiles, and repeated as WAKER in log.js. */
enum waker_flag {
    WAKER_INTERRUPT = 1, /* the thread, if there is one, only happened to be on that CPU */
    WAKER_OUTSIDE = 2,   /* it is not one of the target's threads */
};

/* What ended a wait. */
struct waker {
    uint32_t stack; /* its root is the command */
    int32_t pid;
    int32_t tid;
    uint32_t flags;
};

/* All zeros is empty. */
struct time_log {
    ARRAY(struct log_entry) entries;
    uint64_t thresholds[EVENT_LIMIT]; /* in each event's unit; 0 while all its entries are there */
    ARRAY(struct waker) wakers;
    struct hash_index waker_index;
};

void time_log_release(struct time_log *log);

/* The number of the waker, which is added if it is new. Never 0. */
uint32_t time_log_add_waker(struct time_log *log, struct waker waker);

static inline struct waker time_log_waker(const struct time_log *log, uint32_t number)
{
    return log->wakers.items[number - 1];
}

/* Keeps the entry, or leaves it to chance if the log has thinned out. `threshold` is that of the
 * log that the entry comes from, which must not be above this one's, or 0 for a new entry. */
void time_log_add(struct time_log *log, struct log_entry entry, uint64_t threshold);
/* Thins out the event's entries, unless their threshold is as high already. */
void time_log_raise_threshold(struct time_log *log, size_t event, uint64_t threshold);
/* By thread, then by event, then by time. A profile's log is in this order. */
void time_log_sort(struct time_log *log);
void time_log_swap_events(struct time_log *log, size_t one, size_t other);

bool time_log_is_thinned(const struct time_log *log);
/* How many entries like it the entry stands for: 1 or more. */
double time_log_multiple(const struct time_log *log, const struct log_entry *entry);

/* A sample that weighs little, as at a high rate or of a tracepoint, gets a finer tick. */
static inline uint64_t time_log_sample_tick(uint64_t weight)
{
    return weight >= 5ULL * SAMPLE_TICK_NS ? SAMPLE_TICK_NS : SAMPLE_TICK_NS / 10;
}

static inline uint64_t log_entry_end(const struct log_entry *entry)
{
    return entry->time_ns + entry->duration_ns;
}

/* Its row, in the first slice. */
static inline struct row log_entry_row(const struct log_entry *entry)
{
    return (struct row){entry->stack, entry->pid, entry->tid, entry->cpu, 0, entry->flags};
}

/* Adds `value` to the entry's rows. The samples go to the slice in which it began, and the weight
 * is spread over the slices that it spans. Fails as row_table_add does. */
bool log_entry_count(const struct log_entry *entry, struct value value, struct row_table *rows,
                     struct error *err);
