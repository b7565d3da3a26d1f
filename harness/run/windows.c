#include "harness/run/windows.h"

#include "collector/host/clock.h"
#include "harness/run/window.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Of load before the windows, from which their length is chosen. */
static const uint64_t CALIBRATION_NS = 40 * MILLISECOND_NS;

struct contender {
    struct stage stage;
    struct window_account account;
    bool is_stoppable;
};

struct start {
    const struct run_order *order;
    struct supervisor *supervisor;
    struct contender *contenders; /* in the order of opening */
    size_t opened;
    size_t *sequence; /* room for a number for each */
    struct window_timing timing;
};

static void shuffle(struct start *start)
{
    for (size_t i = 0; i < start->order->turn->participants.count; i++) {
        size_t other = (size_t)random() % (i + 1);
        start->sequence[i] = start->sequence[other];
        start->sequence[other] = i;
    }
}

static bool blame(struct contender *contender)
{
    contender->stage.outcome->is_at_fault = true;
    return false;
}

static bool open_contender(struct start *start, struct contender *contender, struct error *err)
{
    struct stage *stage = &contender->stage;
    struct stage *previous = contender > start->contenders ? &contender[-1].stage : NULL;
    if (!stage_open(stage, previous, start->supervisor, err) ||
        !load_locate(&contender->account.load, stage, err) || !stage_find_server(stage, err)) {
        return false;
    }
    contender->is_stoppable = subject_is_offspring(&stage->subject);
    if (!contender->is_stoppable) {
        error_set(err, "method = windows stops a server between its windows, and the plan finds "
                       "processes that this step did not start");
        return error_remedy(err, "Use method = runs, or find only this step's own server.");
    }
    subject_signal(&stage->subject, SIGSTOP);
    return true;
}

/* Where a server comes in the order of starting gives it a bias of its own. So the order is random,
 * and each even start reverses that of the start before it, which cancels a steady bias. */
static void choose_opening_order(struct start *start)
{
    const struct run_order *order = start->order;
    size_t count = order->turn->participants.count;
    srandom(order->seed + (unsigned)(order->turn->round + 1) / 2);
    shuffle(start);
    for (size_t i = 0; order->turn->round % 2 == 0 && i < count / 2; i++) {
        size_t first = start->sequence[i];
        start->sequence[i] = start->sequence[count - 1 - i];
        start->sequence[count - 1 - i] = first;
    }
    srandom((unsigned)clock_now_ns());
}

/* Each stage is built from the supervisor's first namespaces, so none inherits another's mounts. */
static bool open_all(struct start *start, struct run_outcome *outcomes, struct error *err)
{
    const struct run_order *order = start->order;
    struct namespaces home;
    bool good = namespaces_open_own(&home) || order->ladder->on_host ||
                error_from_errno(err, "cannot open our own namespaces");
    choose_opening_order(start);
    while (good && start->opened < order->turn->participants.count) {
        size_t number = start->sequence[start->opened];
        struct contender *contender = &start->contenders[start->opened++];
        contender->stage = (struct stage){order, &order->turn->participants.items[number],
                                          .outcome = &outcomes[number]};
        good = (open_contender(start, contender, err) || blame(contender)) &&
               (order->ladder->on_host || namespaces_enter(&home) ||
                error_from_errno(err, "cannot leave a step's namespaces"));
    }
    close(home.network);
    close(home.mounts);
    close(home.root);
    return good;
}

/* Every step gets the same window, which is the longest that any of them needs. */
static bool warm_up_all(struct start *start, struct error *err)
{
    double latency_us = 0;
    double rate = NAN;
    for (size_t i = 0; i < start->opened; i++) {
        struct contender *contender = &start->contenders[i];
        struct load *load = &contender->account.load;
        struct load_report report;
        subject_signal(&contender->stage.subject, SIGCONT);
        if (!load_warm_up(load, CALIBRATION_NS, &report, err)) {
            return blame(contender);
        }
        subject_signal(&contender->stage.subject, SIGSTOP);
        latency_us = fmax(latency_us, load->generator ? report.latency_us[P50] : INFINITY);
        rate = load->target.rate > 0 ? fmin(rate, load->target.rate) : rate;
    }
    start->timing = window_timing_for(latency_us, isnan(rate) ? 0 : rate);
    return true;
}

static bool visit_all(struct start *start, struct error *err)
{
    const struct run_order *order = start->order;
    uint64_t wanted_ns = (uint64_t)order->turn->load_seconds * SECOND_NS * start->opened;
    uint64_t loaded_ns = 0;
    struct host_meter *meter = host_meter_start(&order->ladder->server_cpus);
    bool good = true;
    supervisor_announce(start->supervisor, "measuring");
    /* A load that ends early must not make for more windows than fit the duration. */
    for (uint64_t planned_ns = 0; good && loaded_ns < wanted_ns && planned_ns < wanted_ns;) {
        shuffle(start);
        for (size_t i = 0; good && i < start->opened; i++) {
            struct contender *contender = &start->contenders[start->sequence[i]];
            struct window_account *account = &contender->account;
            planned_ns += start->timing.measured_ns;
            good = load_has_failed(&account->load) ||
                   window_apply(account, start->timing, meter, &loaded_ns, err) || blame(contender);
        }
    }
    host_meter_free(meter);
    for (size_t i = 0; good && i < start->opened; i++) {
        struct contender *contender = &start->contenders[i];
        good = subject_check(&contender->stage.subject, err) || blame(contender);
        window_account_close(&contender->account, start->timing);
    }
    return good;
}

/* `err` is NULL if there is a failure to report already. */
static bool close_all(struct start *start, struct error *err)
{
    for (size_t i = 0; i < start->opened; i++) {
        load_release(&start->contenders[i].account.load);
    }
    bool good = true;
    for (size_t i = start->opened; i-- > 0;) {
        struct contender *contender = &start->contenders[i];
        if (contender->is_stoppable) {
            subject_signal(&contender->stage.subject, SIGCONT);
        }
        struct error later;
        good = stage_close(&contender->stage, good && err ? err : &later) && good;
    }
    return good;
}

bool windows_run(const struct run_order *order, struct supervisor *supervisor,
                 struct run_outcome *outcomes, struct error *err)
{
    size_t count = order->turn->participants.count;
    struct start start = {
        .order = order,
        .supervisor = supervisor,
        .contenders = memory_new(count, sizeof *start.contenders),
        .sequence = memory_new(count, sizeof *start.sequence),
    };
    bool good =
        open_all(&start, outcomes, err) && warm_up_all(&start, err) && visit_all(&start, err);
    good = close_all(&start, good ? err : NULL) && good;
    free(start.contenders);
    free(start.sequence);
    return good;
}
