/* What waits.bpf.c shares with collector/waits/. Times are the kernel's CLOCK_MONOTONIC, and ids
 * are those of the profiler's pid namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    WAITS_THREAD_LIMIT = 32768, /* that are followed at once */
    WAITS_CPU_LIMIT = 8192,
    WAITS_INTERRUPT_RANGES = 8,
    WAITS_KERNEL_DEPTH = 127,
    WAITS_SCHEDULER_DEPTH = 12,
    WAITS_REGISTERS = 33,
    WAITS_COMMAND_SIZE = 16,
};

enum waits_scope {
    SCOPE_PROCESSES, /* those that were enrolled, and all that they start */
    SCOPE_CGROUP,
    SCOPE_EVERYTHING,
};

struct code_range {
    uint64_t start;
    uint64_t end;
};

/* Fixed when the programs are loaded. */
struct waits_settings {
    uint32_t scope;
    uint32_t pid_namespace; /* its inode */
    uint64_t cgroup;        /* likewise */
    uint64_t some_cpus;     /* only the time that begins on those of `cpus` counts */
    uint8_t cpus[WAITS_CPU_LIMIT / 8];
    struct code_range interrupt_entries[WAITS_INTERRUPT_RANGES];
};

/* In memory that both sides have mapped. */
struct waits_control {
    /* The profiler writes these. */
    uint64_t long_ns;   /* a wait of this length is always reported */
    uint64_t enrolling; /* the map of processes has entries */
    /* The programs write these, and the profiler clears them. */
    uint64_t estimated_below_ns; /* the largest `long_ns` under which waits were sampled */
    uint64_t lost_ns;            /* in waits that could not be reported */
    uint64_t unfollowed;         /* times that there was no room for a thread */
};

enum wait_flag {
    WAIT_OFF_CPU = 1,
    WAIT_PREEMPTED = 2,
    WAIT_BEGAN_EARLIER = 4, /* than the thread was enrolled */
    WAIT_UNCOUNTED = 8,     /* it began on a CPU that is left out, or unseen */
    WAIT_HAS_FRAMES = 16,
    WAIT_NEWBORN = 32, /* it has not run yet */
};

/* A followed thread, as of its last switch. */
struct thread_clock {
    uint64_t born_ns; /* when it was enrolled, which tells it from others with its id */
    uint64_t since_ns;
    uint64_t woken_ns; /* 0 if it has not been, or nobody asked */
    uint64_t ran_ns;   /* on a CPU, from `born_ns` to `since_ns` */
    uint64_t flags;
};

enum waker_kind {
    WOKEN_BY_UNKNOWN,
    WOKEN_BY_TARGET, /* its stack came before, with a MESSAGE_WAKING */
    WOKEN_BY_OUTSIDER,
    WOKEN_BY_INTERRUPT,
};

struct waker_report {
    uint32_t kind;
    int32_t pid;
    int32_t tid; /* of an outsider, its pid again */
    uint32_t depth;
    char command[WAITS_COMMAND_SIZE];
    uint64_t frames[WAITS_KERNEL_DEPTH]; /* of an interrupt, from the innermost to its entry */
};

enum message_kind {
    MESSAGE_WAIT,   /* the sampled thread has just got a CPU */
    MESSAGE_WAKING, /* it is ending the wait of `wakee_tid`, whose clock this is */
    MESSAGE_EXIT,
};

/* The raw data of a sample. It ends after the waker's last frame. */
struct wait_message {
    uint64_t kind;
    struct thread_clock clock; /* as it stood during the wait */
    uint64_t end_ns;
    uint64_t weight_ns;   /* the time that the wait stands for */
    uint64_t passed_over; /* short waits on this CPU since the last that was reported */
    int32_t wakee_pid;
    int32_t wakee_tid;
    struct waker_report waker;
};

/* What the program flamerig_list writes of each followed thread. */
struct thread_report {
    struct thread_clock clock;
    uint64_t now_ns;
    int32_t pid;
    int32_t tid;
    /* The rest is only of a thread that is off the CPU. */
    uint32_t register_width;             /* 64 or 32; 0 in a thread of the kernel */
    uint32_t depth;                      /* of `frames` */
    uint64_t registers[WAITS_REGISTERS]; /* of user mode, by their numbers in perf's samples */
    /* The kernel leaves the scheduler's functions out of another thread's stack. With
     * WAIT_HAS_FRAMES, the innermost frames were also taken as the thread left the CPU. */
    uint64_t frames[WAITS_KERNEL_DEPTH];
    uint64_t innermost[WAITS_SCHEDULER_DEPTH];
};
