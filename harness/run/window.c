#include "harness/run/window.h"

#include "collector/host/clock.h"
#include "harness/run/process_tree.h"

#include <signal.h>
#include <unistd.h>

/* Filling and draining the connections takes about one latency, which must be a small part. */
static const double LATENCIES_IN_A_WINDOW = 4;
static const double LEAST_REQUESTS_IN_A_WINDOW = 20;
static const double SHORTEST_WINDOW_NS = 10e6;
static const double LONGEST_WINDOW_NS = 1e9;
static const uint64_t SETTLING_DIVISOR = 8;

/* What a thread spends on being stopped and resumed, which is our doing and not the server's. */
static const double RESUMING_NS = 100e3;

struct window_timing window_timing_for(double latency_us, double rate)
{
    double wanted_ns = fmax(LATENCIES_IN_A_WINDOW * latency_us * 1e3,
                            rate > 0 ? LEAST_REQUESTS_IN_A_WINDOW * 1e9 / rate : 0);
    uint64_t measured_ns = (uint64_t)fmin(LONGEST_WINDOW_NS, fmax(SHORTEST_WINDOW_NS, wanted_ns));
    return (struct window_timing){measured_ns / SETTLING_DIVISOR, measured_ns};
}

/* Timers that ran out while the server was stopped fire now. That work is the server's own. */
static void resume(struct window_account *account, uint64_t patience_ns)
{
    struct subject *subject = &account->load.stage->subject;
    uint64_t before_ns = subject_cpu_ns(subject);
    subject_signal(subject, SIGCONT);
    size_t threads = subject_await_idle(subject, patience_ns);
    double overdue_ns =
        fmax(0, process_time_since(subject, &before_ns) - RESUMING_NS * (double)threads);
    account->spent.background_ns += overdue_ns;
    account->spent.process_ns += overdue_ns;
}

static bool measure(struct window_account *account, struct window_timing timing,
                    struct host_meter *meter, struct error *err)
{
    struct subject *subject = &account->load.stage->subject;
    subject_await_idle(subject, timing.settling_ns);
    uint64_t server_before = subject_cpu_ns(subject);
    uint64_t load_before = process_cpu_ns(getpid());
    struct burst burst = {timing.measured_ns, .paced = true, .measured = true};
    if (!host_meter_lap(meter, &(struct host_usage){0}, err) ||
        !load_apply(&account->load, burst, NULL, err) ||
        !host_meter_lap(meter, &account->spent.server, err)) {
        return false;
    }
    account->spent.load_ns += (double)(process_cpu_ns(getpid()) - load_before);
    subject_await_idle(subject, timing.settling_ns);
    account->spent.process_ns += process_time_since(subject, &server_before);
    account->windows++;
    return true;
}

bool window_apply(struct window_account *account, struct window_timing timing,
                  struct host_meter *meter, uint64_t *loaded_ns, struct error *err)
{
    struct stage *stage = account->load.stage;
    resume(account, timing.measured_ns);
    uint64_t began_ns = clock_now_ns();
    bool good =
        load_apply(&account->load, (struct burst){timing.settling_ns, .paced = true}, NULL, err) &&
        (load_has_failed(&account->load) || measure(account, timing, meter, err));
    *loaded_ns += clock_now_ns() - began_ns;
    subject_signal(&stage->subject, SIGSTOP);
    return good && shell_pause(&stage->shell, 0, err);
}

void window_account_close(struct window_account *account, struct window_timing timing)
{
    struct run *run = &account->load.stage->outcome->run;
    /* A process's time is exact, and that of its CPUs is known only to 10 ms a window. So the
     * latter counts only where the former would leave out the kernel's work on packets. */
    const struct stage *stage = account->load.stage;
    run->by_process = !(stage->order->softirqs_count_apart && server_owns_cpus(stage));
    run->windows = account->windows > 0 ? account->windows : 1;
    run->window_ms = (double)timing.measured_ns / 1e6;
    figures_set(&account->load, &account->spent);
}
