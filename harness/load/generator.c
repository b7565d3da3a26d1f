#include "harness/load/generator.h"

#include "collector/host/clock.h"
#include "harness/load/affinity.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* Answers that fall behind by less than this share of the time do so by chance. */
static const double NEGLIGIBLE_LAG = 0.02;

struct load_thread {
    struct generator *generator;
    struct worker *worker;
    struct cpu_list cpu;
    pthread_t id;
};

struct generator {
    struct load_target target;
    ARRAY(struct load_thread *) threads;
    atomic_bool cancelled;
    uint64_t measured_ns;

    pthread_mutex_t lock; /* of what follows */
    pthread_cond_t begun;
    pthread_cond_t ended;
    struct burst burst;
    uint64_t burst_number;
    size_t running;
    uint64_t longest_ns; /* of the threads' times for this burst */
    int start_failure;   /* an errno */
};

/* With the lock held. */
static void end_share(struct generator *generator, uint64_t elapsed_ns)
{
    generator->longest_ns = elapsed_ns > generator->longest_ns ? elapsed_ns : generator->longest_ns;
    if (--generator->running == 0) {
        generator->measured_ns += generator->burst.measured ? generator->longest_ns : 0;
        pthread_cond_signal(&generator->ended);
    }
}

static void *serve_bursts(void *argument)
{
    struct load_thread *thread = argument;
    struct generator *generator = thread->generator;
    int namespace = generator->target.network_namespace;
    prctl(PR_SET_NAME, "flamerig-load");
    bool placed =
        run_on_cpus(&thread->cpu) && (namespace < 0 || setns(namespace, CLONE_NEWNET) == 0);
    int failure = placed ? 0 : errno;

    pthread_mutex_lock(&generator->lock);
    generator->start_failure = failure ? failure : generator->start_failure;
    end_share(generator, 0);
    for (uint64_t served = 0; !generator->cancelled;) {
        if (served == generator->burst_number) {
            pthread_cond_wait(&generator->begun, &generator->lock);
            continue;
        }
        served++;
        pthread_mutex_unlock(&generator->lock);
        uint64_t elapsed_ns = worker_run(thread->worker, generator->burst, &generator->cancelled);
        pthread_mutex_lock(&generator->lock);
        end_share(generator, elapsed_ns);
    }
    pthread_mutex_unlock(&generator->lock);
    return NULL;
}

static void free_thread(struct load_thread *thread)
{
    worker_free(thread->worker);
    cpu_list_release(&thread->cpu);
    free(thread);
}

/* Returns an errno, or 0. */
static int start_thread(struct generator *generator)
{
    size_t number = generator->threads.count;
    const struct cpu_list *cpus = generator->target.cpus;
    struct load_thread *thread = memory_new(1, sizeof *thread);
    thread->generator = generator;
    ARRAY_PUSH(thread->cpu.cpus, cpus->cpus.items[number % cpus->cpus.count]);
    thread->worker = worker_new(&generator->target, number);
    int failure = thread->worker ? pthread_create(&thread->id, NULL, serve_bursts, thread) : errno;
    if (failure) {
        free_thread(thread);
    } else {
        ARRAY_PUSH(generator->threads, thread);
    }
    return failure;
}

struct generator *generator_new(const struct load_target *target, struct error *err)
{
    struct generator *generator = memory_new(1, sizeof *generator);
    generator->target = *target;
    generator->running = target->threads;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&generator->lock, NULL);
    pthread_cond_init(&generator->begun, NULL);
    pthread_cond_init(&generator->ended, &monotonic);
    int failure = 0;
    while (!failure && generator->threads.count < target->threads) {
        failure = start_thread(generator);
    }
    while (!failure && !generator_wait(generator, SECOND_NS)) {
    }
    errno = failure ? failure : generator->start_failure;
    if (errno) {
        error_from_errno(err, "cannot start %zu threads for the load", target->threads);
        error_remedy(err, "Lower threads in the plan, or raise ulimit -u and ulimit -n.");
        generator_free(generator);
        return NULL;
    }
    return generator;
}

void generator_free(struct generator *generator)
{
    if (!generator) {
        return;
    }
    pthread_mutex_lock(&generator->lock);
    generator->cancelled = true;
    pthread_cond_broadcast(&generator->begun);
    pthread_mutex_unlock(&generator->lock);
    for (size_t i = 0; i < generator->threads.count; i++) {
        pthread_join(generator->threads.items[i]->id, NULL);
        free_thread(generator->threads.items[i]);
    }
    free(generator->threads.items);
    free(generator);
}

void generator_begin(struct generator *generator, struct burst burst)
{
    pthread_mutex_lock(&generator->lock);
    generator->burst = burst;
    generator->burst_number++;
    generator->running = generator->threads.count;
    generator->longest_ns = 0;
    pthread_mutex_unlock(&generator->lock);
    pthread_cond_broadcast(&generator->begun);
}

bool generator_wait(struct generator *generator, uint64_t most_ns)
{
    uint64_t until_ns = clock_now_ns() + most_ns;
    struct timespec until = {(time_t)(until_ns / SECOND_NS), (long)(until_ns % SECOND_NS)};
    pthread_mutex_lock(&generator->lock);
    while (generator->running > 0 &&
           pthread_cond_timedwait(&generator->ended, &generator->lock, &until) == 0) {
    }
    bool ended = generator->running == 0;
    pthread_mutex_unlock(&generator->lock);
    return ended;
}

bool generator_has_failed(const struct generator *generator)
{
    bool failed = false;
    for (size_t i = 0; i < generator->threads.count; i++) {
        failed |= worker_counts(generator->threads.items[i]->worker)->errors > 0;
    }
    return failed;
}

struct load_report generator_take_report(struct generator *generator)
{
    struct load_report report = {0};
    struct latencies *latencies = memory_new(1, sizeof *latencies);
    double answering_ns = 0;
    for (size_t i = 0; i < generator->threads.count; i++) {
        struct load_counts *counts = worker_counts(generator->threads.items[i]->worker);
        latencies_merge(latencies, &counts->latencies);
        answering_ns += counts->answering_ns / (double)generator->threads.count;
        report.errors += (double)counts->errors;
        /* A bad answer disqualifies even outside the measured bursts. */
        report.non_2xx +=
            (double)(counts->non_2xx > 0 ? counts->non_2xx : counts->unmeasured_non_2xx);
        if (counts->errors > 0) {
            snprintf(report.fault, sizeof report.fault, "%s", counts->first_failure);
        } else if (counts->bad_status && !report.fault[0]) {
            snprintf(report.fault, sizeof report.fault, "the server %s status %u",
                     counts->bad_status / 100 == 3 ? "redirects the url with" : "gave",
                     counts->bad_status);
        }
        *counts = (struct load_counts){0};
    }
    report.requests = (double)latencies->count;
    /* With a connection for each request, a short burst goes out on time however slow the server.
     */
    double elapsed_ns = fmax(1, (double)generator->measured_ns);
    bool fell_behind = answering_ns > (1 + NEGLIGIBLE_LAG) * elapsed_ns;
    report.requests_per_second = report.requests * 1e9 / (fell_behind ? answering_ns : elapsed_ns);
    for (int i = 0; i < PERCENTILES; i++) {
        report.latency_us[i] = latencies_percentile_ns(latencies, PERCENTILE_RANKS[i]) / 1e3;
    }
    generator->measured_ns = 0;
    free(latencies);
    return report;
}
