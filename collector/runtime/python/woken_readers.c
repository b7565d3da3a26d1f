#include "collector/runtime/python/woken_readers.h"

#include "collector/host/clock.h"
#include "collector/host/procfs.h"
#include "collector/runtime/python/process_facts.h"
#include "collector/runtime/python/stopped_threads.h"
#include "model/base/pair_set.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    THREAD_SLOTS = 512,
    PROCESS_LIMIT = 4096,    /* beyond it we start afresh, and the live ones are watched again */
    BACKLOG_LIMIT = 8 << 20, /* bytes of one reader's records */
    SLICE_NS = 300 * 1000,
};

/* What /proc said of a thread. */
struct known_thread {
    pid_t tid;
    uint32_t own_tid;
    uint64_t generation;
    uint64_t read_ns;
    struct python_key key;
    struct python_process process; /* all zeros if it is not watched */
    struct python_hint hint;
};

struct reader {
    struct woken_readers *all;
    pthread_t thread;
    int cpu;
    int owner; /* of the ring */
    struct stopped_threads threads;
    uint64_t done_ns; /* it has dealt with the samples up to here */
    pid_t tid;        /* whose memory is being read */
    uint64_t captures;
    struct user_walk user;
    struct known_thread known[THREAD_SLOTS];

    pthread_mutex_t lock; /* guards `backlog` */
    struct text backlog;  /* records, each after its size and padded to a word */
};

struct woken_readers {
    ARRAY(struct reader *) list;
    struct cpu_rings *cpu_rings;
    int stop, filling; /* eventfds */
    uint64_t clock_offset_ns;

    pthread_mutex_t lock; /* guards the rest */
    struct pair_set keys;
    ARRAY(struct python_process) processes;
    uint64_t generation; /* counts their changes */
};

static struct known_thread *look_up(struct reader *reader, struct stopped_thread thread)
{
    struct woken_readers *all = reader->all;
    struct known_thread *known = &reader->known[thread.tid % THREAD_SLOTS];
    uint64_t generation = __atomic_load_n(&all->generation, __ATOMIC_RELAXED);
    if (known->tid == thread.tid && known->generation == generation &&
        known->read_ns + SECOND_NS > thread.last_ns) {
        return known;
    }
    *known = (struct known_thread){.tid = thread.tid,
                                   .generation = generation,
                                   .read_ns = thread.last_ns,
                                   .hint = known->hint};
    uint32_t number = 0;
    python_key_read(&known->key, thread.pid, thread.tid);
    pthread_mutex_lock(&all->lock);
    if (pair_set_find(&all->keys, known->key.start_code, known->key.start_stack, &number)) {
        known->process = all->processes.items[number];
    }
    pthread_mutex_unlock(&all->lock);
    known->own_tid = known->process.runtime ? python_own_tid(thread.pid, thread.tid) : 0;
    return known;
}

static ssize_t read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    const struct reader *reader = context;
    struct iovec ours = {bytes, size};
    struct iovec theirs = {(void *)address, size};
    ssize_t length = process_vm_readv(reader->tid, &ours, 1, &theirs, 1, 0);
    return length > 0 ? length : 0;
}

static bool keep_record(void *context, const void *record, size_t size)
{
    struct reader *reader = context;
    uint64_t words[] = {size, 0};
    pthread_mutex_lock(&reader->lock);
    bool has_room = reader->backlog.length < BACKLOG_LIMIT;
    if (has_room) {
        text_add(&reader->backlog, &words[0], sizeof *words);
        text_add(&reader->backlog, record, size);
        text_add(&reader->backlog, &words[1], -size % sizeof *words);
    }
    pthread_mutex_unlock(&reader->lock);
    return has_room;
}

static void read_frames(struct reader *reader, struct stopped_thread thread, uint64_t now_ns)
{
    struct known_thread *known = look_up(reader, thread);
    /* If another task got the CPU before us, the thread may have gone to run elsewhere. */
    bool has_waited = now_ns > thread.last_ns + STOPS_WITHIN_NS;
    if (!known->own_tid || (has_waited && python_cpu_of(thread.pid, thread.tid) != reader->cpu)) {
        return;
    }
    struct python_walk *walk = &reader->user.walk;
    walk->process = known->process;
    walk->salt = hash_pair(known->key.start_stack, (uint64_t)thread.pid);
    walk->tid = known->own_tid;
    walk->epoch = (uint32_t)(thread.last_ns >> PYTHON_EPOCH_SHIFT);
    walk->hint = known->hint;
    walk->stack.cpu = (uint32_t)reader->cpu;
    walk->stack.begin_ns = thread.first_ns;
    walk->stack.end_ns = thread.last_ns;
    reader->tid = thread.tid;
    target_memory_begin(reader->user.memory, ++reader->captures);
    keep_record(reader, &walk->stack, user_walk_run(&reader->user));
    known->hint = walk->hint;
}

/* Without the right to real time, a short slice has the same effect from Linux 6.12: the thread
 * that wakes goes first. Returns whether it has real time. */
static bool get_ahead_of_the_target(void)
{
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0) {
        return true;
    }
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attr = {0};
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) == 0) {
        attr.slice_ns = SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attr, 0);
    }
    return false;
}

static bool move_to_cpu(int cpu)
{
    cpu_set_t *set = memory_new(1, CPU_ALLOC_SIZE((size_t)cpu + 1));
    CPU_SET_S((size_t)cpu, CPU_ALLOC_SIZE((size_t)cpu + 1), set);
    bool moved = sched_setaffinity(0, CPU_ALLOC_SIZE((size_t)cpu + 1), set) == 0;
    free(set);
    return moved;
}

static void *run_reader(void *context)
{
    struct reader *reader = context;
    struct pollfd polls[] = {{reader->owner, POLLIN, 0}, {reader->all->stop, POLLIN, 0}};
    bool on_its_cpu = move_to_cpu(reader->cpu); /* a cpuset may forbid it */
    reader->threads.real_time = get_ahead_of_the_target();
    while (poll(polls, COUNT_OF(polls), -1) < 0 || !polls[1].revents) {
        uint64_t now_ns = clock_now_ns() - reader->all->clock_offset_ns;
        stopped_threads_scan(&reader->threads);
        for (size_t i = 0; on_its_cpu && i < reader->threads.count; i++) {
            read_frames(reader, reader->threads.items[i], now_ns);
        }
        __atomic_store_n(&reader->done_ns, now_ns, __ATOMIC_RELEASE);
        const struct ring *ring = reader->threads.ring;
        uint64_t tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_RELAXED);
        if (reader->threads.scanned >= tail + ring->size / 4) {
            eventfd_write(reader->all->filling, 1);
        }
    }
    return NULL;
}

static void free_reader(struct reader *reader)
{
    target_memory_free(reader->user.memory);
    text_release(&reader->backlog);
    free(reader);
}

static void start_reader(struct woken_readers *readers, size_t ring)
{
    struct cpu_rings *cpu_rings = readers->cpu_rings;
    struct reader *reader = memory_new(1, sizeof *reader);
    reader->all = readers;
    reader->cpu = cpu_rings->list[ring].cpu;
    reader->owner = cpu_rings->list[ring].owner;
    reader->threads.ring = &cpu_rings->rings[ring];
    reader->user.memory = target_memory_new(read_memory, reader);
    reader->user.sink = keep_record;
    reader->user.context = reader;
    pthread_mutex_init(&reader->lock, NULL);
    if (pthread_create(&reader->thread, NULL, run_reader, reader) != 0) {
        free_reader(reader);
        return;
    }
    cpu_rings->polls[ring].fd = readers->filling;
    ARRAY_PUSH(readers->list, reader);
}

struct woken_readers *woken_readers_new(void)
{
    struct woken_readers *readers = memory_new(1, sizeof *readers);
    readers->stop = eventfd(0, EFD_CLOEXEC);
    readers->filling = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    readers->clock_offset_ns = (uint64_t)procfs_monotonic_offset_ns();
    pthread_mutex_init(&readers->lock, NULL);
    return readers;
}

void woken_readers_start(struct woken_readers *readers, struct cpu_rings *cpu_rings)
{
    sigset_t every;
    sigset_t before;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, &before);
    readers->cpu_rings = cpu_rings;
    for (size_t i = 0; i < cpu_rings->count && readers->stop >= 0 && readers->filling >= 0; i++) {
        if (cpu_rings->list[i].sampled) {
            start_reader(readers, i);
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void woken_readers_free(struct woken_readers *readers)
{
    if (!readers) {
        return;
    }
    eventfd_write(readers->stop, 1);
    for (size_t i = 0; i < readers->list.count; i++) {
        pthread_join(readers->list.items[i]->thread, NULL);
        free_reader(readers->list.items[i]);
    }
    close(readers->stop);
    close(readers->filling);
    free(readers->list.items);
    free(readers->processes.items);
    pair_set_release(&readers->keys);
    free(readers);
}

void woken_readers_watch(struct woken_readers *readers, struct python_key key,
                         const struct python_process *process)
{
    pthread_mutex_lock(&readers->lock);
    if (readers->processes.count == PROCESS_LIMIT) {
        pair_set_release(&readers->keys);
        readers->processes.count = 0;
    }
    uint32_t number = pair_set_add(&readers->keys, key.start_code, key.start_stack);
    if (number == readers->processes.count) {
        ARRAY_PUSH(readers->processes, (struct python_process){0});
    }
    if (readers->processes.items[number].runtime != process->runtime) {
        readers->processes.items[number] = *process;
        __atomic_add_fetch(&readers->generation, 1, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&readers->lock);
}

bool woken_readers_are_done(const struct woken_readers *readers, int cpu, uint64_t time_ns)
{
    for (size_t i = 0; i < readers->list.count; i++) {
        if (readers->list.items[i]->cpu == cpu) {
            return __atomic_load_n(&readers->list.items[i]->done_ns, __ATOMIC_ACQUIRE) >= time_ns;
        }
    }
    return true;
}

void woken_readers_collect(struct woken_readers *readers, python_record_sink *sink, void *context)
{
    eventfd_t ignored = 0;
    eventfd_read(readers->filling, &ignored);
    for (size_t i = 0; i < readers->list.count; i++) {
        struct reader *reader = readers->list.items[i];
        pthread_mutex_lock(&reader->lock);
        struct text backlog = reader->backlog;
        reader->backlog = (struct text){0};
        pthread_mutex_unlock(&reader->lock);
        for (uint64_t at = 0, size = 0; at < backlog.length; at += size + -size % sizeof size) {
            memcpy(&size, backlog.bytes + at, sizeof size);
            at += sizeof size;
            sink(context, backlog.bytes + at, size);
        }
        text_release(&backlog);
    }
}
