#include "server/worker.h"

#include "server/busy_poll.h"
#include "server/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    EVENTS_AT_ONCE = 256,
    ACCEPTS_AT_ONCE = 64,
    LONGEST_TICK_MILLISECONDS = 1000,
    SHORTEST_TICK_MILLISECONDS = 10,
};

/* An event's pointer is a connection, or the address of `listener`, `timer` or `stop`. */
struct worker {
    int epoll;
    int listener;
    int timer; /* spares each epoll_wait a timeout of its own, and is off in an idle server */
    int stop;
    bool is_accepting;
    bool is_ticking;
    struct surroundings surroundings;
    LIST_HEAD(, connection) connections;
    struct epoll_event events[EVENTS_AT_ONCE];
};

static bool watch(struct worker *worker, int operation, int descriptor, uint32_t events,
                  void *source)
{
    struct epoll_event event = {.events = events, .data.ptr = source};
    return epoll_ctl(worker->epoll, operation, descriptor, &event) == 0;
}

static bool open_loop(struct worker *worker)
{
    worker->epoll = epoll_create1(EPOLL_CLOEXEC);
    worker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    return worker->epoll >= 0 && worker->timer >= 0 &&
           watch(worker, EPOLL_CTL_ADD, worker->listener, EPOLLIN, &worker->listener) &&
           watch(worker, EPOLL_CTL_ADD, worker->timer, EPOLLIN | EPOLLET, &worker->timer) &&
           watch(worker, EPOLL_CTL_ADD, worker->stop, EPOLLIN, &worker->stop);
}

struct worker *worker_new(int listener, int stop, const struct options *options,
                          struct failure *failure)
{
    struct worker *worker = calloc(1, sizeof *worker);
    if (!worker) {
        failure_from_errno(failure, NULL, "cannot make a worker");
        close(listener);
        return NULL;
    }
    worker->listener = listener;
    worker->stop = stop;
    worker->is_accepting = true;
    worker->surroundings.options = options;
    if (!open_loop(worker)) {
        failure_from_errno(failure, NULL, "cannot make a worker's event loop");
    } else if (busy_poll_set(worker->epoll, options->busy_poll_microseconds, failure)) {
        return worker;
    }
    worker_free(worker);
    return NULL;
}

void worker_free(struct worker *worker)
{
    if (!worker) {
        return;
    }
    struct connection *next;
    for (struct connection *each = LIST_FIRST(&worker->connections); each; each = next) {
        next = LIST_NEXT(each, link);
        connection_free(each);
    }
    free(worker->surroundings.spare);
    close(worker->epoll);
    close(worker->timer);
    close(worker->listener);
    free(worker);
}

static void set_ticking(struct worker *worker, bool is_ticking)
{
    if (worker->is_ticking == is_ticking) {
        return;
    }
    const struct options *options = worker->surroundings.options;
    long tick = MIN(options->idle_milliseconds, options->request_milliseconds) / 4;
    tick = MAX(SHORTEST_TICK_MILLISECONDS, MIN(tick, LONGEST_TICK_MILLISECONDS));
    struct timespec period = {0};
    if (is_ticking) {
        period = (struct timespec){tick / 1000, tick % 1000 * 1000000};
    }
    timerfd_settime(worker->timer, 0, &(struct itimerspec){period, period}, NULL);
    worker->is_ticking = is_ticking;
}

static void set_accepting(struct worker *worker, bool is_accepting)
{
    if (worker->is_accepting != is_accepting) {
        watch(worker, EPOLL_CTL_MOD, worker->listener, is_accepting ? EPOLLIN : 0,
              &worker->listener);
        worker->is_accepting = is_accepting;
    }
}

/* Edge-triggered, since otherwise the kernel polls each socket once more after every request.
 * Watching a socket anew reports it again if it is still ready. */
static bool watch_client(struct worker *worker, int operation, struct connection *connection)
{
    uint32_t events = connection->phase == PHASE_WRITING ? EPOLLOUT : EPOLLIN | EPOLLRDHUP;
    return watch(worker, operation, connection->socket, events | EPOLLET, connection);
}

static void add_connection(struct worker *worker, int socket)
{
    struct connection *connection = connection_new(socket, &worker->surroundings);
    if (!connection) {
        return;
    }
    if (watch_client(worker, EPOLL_CTL_ADD, connection)) {
        LIST_INSERT_HEAD(&worker->connections, connection, link);
    } else {
        connection_free(connection);
    }
}

static void accept_clients(struct worker *worker)
{
    set_ticking(worker, true);
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int socket = accept4(worker->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0) {
            add_connection(worker, socket);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED) {
            /* Out of descriptors or memory, the listener stays readable and would spin the loop.
             * Clients wait in its backlog until a connection ends or the timer ticks. */
            set_accepting(worker, false);
            return;
        }
    }
}

/* Brings the loop in line with the phase that a connection has just entered. */
static void follow_phase(struct worker *worker, struct connection *connection, enum phase before,
                         bool is_still_ready)
{
    bool is_writing = connection->phase == PHASE_WRITING;
    if (connection->phase == PHASE_DONE) {
        LIST_REMOVE(connection, link);
        connection_free(connection);
        set_accepting(worker, true);
    } else if (is_still_ready || is_writing != (before == PHASE_WRITING)) {
        watch_client(worker, EPOLL_CTL_MOD, connection);
    }
}

static void serve_client(struct worker *worker, struct connection *connection, uint32_t events)
{
    enum phase before = connection->phase;
    bool has_unread = connection_advance(connection, &worker->surroundings);
    /* An end of the stream that came with the last bytes brings no event of its own. */
    bool has_ended = events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR);
    follow_phase(worker, connection, before, has_unread || has_ended);
}

static void tick(struct worker *worker)
{
    uint64_t ticks;
    if (read(worker->timer, &ticks, sizeof ticks) < 0) {
        return;
    }
    struct connection *next;
    for (struct connection *each = LIST_FIRST(&worker->connections); each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->deadline_milliseconds <= worker->surroundings.now_milliseconds) {
            enum phase before = each->phase;
            connection_time_out(each, &worker->surroundings);
            follow_phase(worker, each, before, false);
        }
    }
    set_accepting(worker, true);
    set_ticking(worker, !LIST_EMPTY(&worker->connections));
}

/* The coarse clocks stay in the vDSO whatever the machine's clock source is. */
static void read_clocks(struct surroundings *surroundings)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    surroundings->now_milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    date_set(&surroundings->date, time(NULL));
}

int worker_run(struct worker *worker)
{
    for (;;) {
        int count = epoll_wait(worker->epoll, worker->events, EVENTS_AT_ONCE, -1);
        if (count < 0 && errno != EINTR) {
            return errno;
        }
        read_clocks(&worker->surroundings);
        bool has_ticked = false;
        for (int i = 0; i < count; i++) {
            void *source = worker->events[i].data.ptr;
            if (source == &worker->stop) {
                return 0;
            }
            if (source == &worker->timer) {
                has_ticked = true;
            } else if (source == &worker->listener) {
                accept_clients(worker);
            } else {
                serve_client(worker, source, worker->events[i].events);
            }
        }
        /* Last, because it frees connections that other events of the batch may point to. */
        if (has_ticked) {
            tick(worker);
        }
    }
}
