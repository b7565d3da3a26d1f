#include "harness/load/worker.h"

#include "collector/host/clock.h"
#include "harness/load/connection.h"

#include <math.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    EVENT_BATCH = 256,
    CANCEL_CHECK_MILLISECONDS = 100,
};

struct worker {
    size_t number;
    int timer;
    struct connection *connections;
    size_t connection_count;
    struct load_counts counts;
    struct connection_context context;

    /* Of the burst in hand. A connection that has failed is neither idle nor busy, and is left out
     * until the next burst, so that a server that refuses is not hammered. */
    struct burst burst;
    struct connection **idle; /* a ring, so that a fixed rate uses them in turn */
    size_t first_idle;
    size_t idle_count;
    size_t busy_count;
    uint64_t start_ns;
    uint64_t paced_count; /* requests sent so far */
    uint64_t last_send_ns;
    uint64_t last_progress_ns;
    double least_early_ns; /* the least latency in the first quarter of the schedule, or NAN */
    double least_late_ns;  /* and in the last */
};

struct worker *worker_new(const struct load_target *target, size_t number)
{
    struct worker *worker = memory_new(1, sizeof *worker);
    worker->number = number;
    worker->connection_count =
        (target->connections + target->threads - 1 - number) / target->threads;
    worker->connections = memory_new(worker->connection_count, sizeof *worker->connections);
    worker->idle = memory_new(worker->connection_count, sizeof(struct connection *));
    for (size_t i = 0; i < worker->connection_count; i++) {
        worker->connections[i].socket = -1;
    }
    worker->context.target = target;
    worker->context.epoll = epoll_create1(EPOLL_CLOEXEC);
    worker->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct epoll_event watch = {EPOLLIN | EPOLLET, {.ptr = NULL}};
    if (worker->context.epoll < 0 || worker->timer < 0 ||
        epoll_ctl(worker->context.epoll, EPOLL_CTL_ADD, worker->timer, &watch) != 0) {
        worker_free(worker);
        return NULL;
    }
    return worker;
}

void worker_free(struct worker *worker)
{
    if (!worker) {
        return;
    }
    for (size_t i = 0; i < worker->connection_count; i++) {
        connection_close(&worker->connections[i]);
    }
    const int descriptors[] = {worker->context.epoll, worker->timer};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    free(worker->connections);
    free(worker->idle);
    free(worker);
}

struct load_counts *worker_counts(struct worker *worker)
{
    return &worker->counts;
}

static void count_failure(struct worker *worker, const char *failure)
{
    worker->busy_count--;
    if (worker->counts.errors++ == 0) {
        worker->counts.first_failure = failure;
    }
}

static void send_request(struct worker *worker, struct connection *connection, uint64_t due_ns)
{
    worker->busy_count++;
    connection->due_ns = due_ns;
    if (connection_send(connection, &worker->context) == EXCHANGE_FAILED) {
        count_failure(worker, connection->failure);
    }
}

/* The least latency shows a queue, and is blind to a few slow answers. */
static void watch_queue(struct worker *worker, uint64_t due_ns, uint64_t latency_ns)
{
    uint64_t quarter = 4 * (due_ns - worker->start_ns) / worker->burst.length_ns;
    if (quarter == 0) {
        worker->least_early_ns = fmin(worker->least_early_ns, (double)latency_ns);
    } else if (quarter == 3) {
        worker->least_late_ns = fmin(worker->least_late_ns, (double)latency_ns);
    }
}

static void count_answer(struct worker *worker, struct connection *connection)
{
    uint64_t now = clock_now_ns();
    worker->last_progress_ns = now;
    worker->busy_count--;
    if (connection->status / 100 != 2) {
        ++*(worker->burst.measured ? &worker->counts.non_2xx : &worker->counts.unmeasured_non_2xx);
        worker->counts.bad_status = connection->status;
    }
    if (worker->burst.measured) {
        latencies_add(&worker->counts.latencies, now - connection->due_ns);
    }
    if (worker->burst.paced) {
        watch_queue(worker, connection->due_ns, now - connection->due_ns);
        size_t last = (worker->first_idle + worker->idle_count++) % worker->connection_count;
        worker->idle[last] = connection;
    } else if (now < worker->start_ns + worker->burst.length_ns) {
        send_request(worker, connection, now);
    }
}

/* From the burst's start. The threads take the requests of one even schedule in turn. */
static uint64_t next_due_ns(const struct worker *worker)
{
    const struct load_target *target = worker->context.target;
    uint64_t position = worker->paced_count * target->threads + worker->number;
    return (uint64_t)((double)position * 1e9 / target->rate);
}

/* A server that falls behind gets as long again to catch up. Returns whether more are to be sent.
 */
static bool send_due_requests(struct worker *worker)
{
    uint64_t length_ns = worker->burst.length_ns;
    for (uint64_t due_ns; (due_ns = next_due_ns(worker)) < length_ns; worker->paced_count++) {
        uint64_t now = clock_now_ns();
        if (worker->idle_count == 0 || now > worker->start_ns + 2 * length_ns) {
            return worker->idle_count == 0 && worker->busy_count > 0;
        }
        due_ns += worker->start_ns;
        if (due_ns > now) {
            struct itimerspec alarm = {
                .it_value = {(time_t)(due_ns / SECOND_NS), (long)(due_ns % SECOND_NS)}};
            timerfd_settime(worker->timer, TFD_TIMER_ABSTIME, &alarm, NULL);
            return true;
        }
        struct connection *connection = worker->idle[worker->first_idle];
        worker->first_idle = (worker->first_idle + 1) % worker->connection_count;
        worker->idle_count--;
        worker->last_progress_ns = worker->busy_count == 0 ? now : worker->last_progress_ns;
        worker->last_send_ns = now;
        send_request(worker, connection, due_ns);
    }
    return false;
}

static void time_out(struct worker *worker)
{
    for (size_t i = 0; i < worker->connection_count; i++) {
        if (worker->connections[i].busy) {
            connection_close(&worker->connections[i]);
            count_failure(worker, "a request was not answered within the plan's timeout");
        }
    }
}

static void take_events(struct worker *worker)
{
    struct epoll_event events[EVENT_BATCH];
    int count = epoll_wait(worker->context.epoll, events, EVENT_BATCH, CANCEL_CHECK_MILLISECONDS);
    for (int i = 0; i < count; i++) {
        struct connection *connection = events[i].data.ptr;
        enum exchange exchange =
            connection ? connection_advance(connection, &worker->context, events[i].events)
                       : EXCHANGE_PENDING;
        if (exchange == EXCHANGE_ANSWERED) {
            count_answer(worker, connection);
        } else if (exchange == EXCHANGE_FAILED) {
            count_failure(worker, connection->failure);
        }
    }
    if (clock_now_ns() - worker->last_progress_ns > worker->context.target->patience_ns) {
        time_out(worker);
    }
}

/* Requests that went out on time took the time that the schedule gave them. */
static uint64_t end_paced_burst(struct worker *worker)
{
    double rate = worker->context.target->rate;
    double scheduled_ns = ceil((double)worker->burst.length_ns * rate / 1e9) * 1e9 / rate;
    double lag_ns = (worker->least_late_ns - worker->least_early_ns) * 4 / 3;
    if (worker->burst.measured) {
        worker->counts.answering_ns += scheduled_ns + (isnan(lag_ns) ? 0 : lag_ns);
    }
    return (uint64_t)fmax(scheduled_ns, (double)(worker->last_send_ns - worker->start_ns));
}

uint64_t worker_run(struct worker *worker, struct burst burst, const atomic_bool *cancelled)
{
    burst.paced = burst.paced && worker->context.target->rate > 0;
    worker->burst = burst;
    worker->start_ns = worker->last_send_ns = worker->last_progress_ns = clock_now_ns();
    worker->paced_count = worker->first_idle = worker->idle_count = 0;
    worker->least_early_ns = worker->least_late_ns = NAN;
    for (size_t i = 0; i < worker->connection_count; i++) {
        if (burst.paced) {
            worker->idle[worker->idle_count++] = &worker->connections[i];
        } else {
            send_request(worker, &worker->connections[i], clock_now_ns());
        }
    }
    while (!*cancelled && ((burst.paced && send_due_requests(worker)) || worker->busy_count > 0)) {
        take_events(worker);
    }
    return burst.paced ? end_paced_burst(worker) : worker->last_progress_ns - worker->start_ns;
}
