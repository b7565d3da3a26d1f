/* What the functions in a blocked thread's stack say about its wait. */
#pragma once

/* Of a stack's frames, the highest kind decides. */
enum wait_kind {
    WAIT_OTHER,    /* such as a disk, a page fault or a full pipe */
    WAIT_FOR_WORK, /* a poll, a queue or a read: for the next request, or else for a slow reply */
    WAIT_CHOSEN,   /* a sleep or a join */
    WAIT_HELD_UP,  /* a lock, even if it is built on one of those */
};

enum wait_kind wait_kind_of(const char *function);
