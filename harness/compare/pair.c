#include "harness/compare/pair.h"

#include "analyzer/diff/time_basis.h"
#include "analyzer/query/run_time.h"
#include "collector/host/clock.h"
#include "collector/recorder.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* A process that starts just after the recorder attaches gets a second set of events, in case it
 * missed the first, and would pay for each sample twice. */
static const uint64_t SETTLING_NS = 15 * MILLISECOND_NS;
/* How long one recorder is served, while the other's rings fill. */
static const uint64_t TURN_NS = 5 * MILLISECOND_NS;
static const uint64_t LONE_TURN_NS = 20 * MILLISECOND_NS;

struct run {
    enum side side;
    struct runner *runner;
    pid_t pid; /* the runner's */
    struct recorder *recorder;
};

/* The runs that go on at one time. */
struct heat {
    const struct pair_order *order;
    struct run runs[SIDES];
    size_t count;
};

const char *side_name(enum side side)
{
    return side == SIDE_BEFORE ? "before" : "after";
}

static void start_recorder(struct run *run, uint32_t frequency, struct sampling_trouble *trouble)
{
    struct record_options options = {
        .target = TARGET_PIDS, .pids = &run->pid, .pid_count = 1, .frequency = frequency};
    run->recorder = recorder_start(&options, &trouble->error);
    trouble->refused = !run->recorder;
}

static void start_recorders(struct heat *heat, struct sampling_trouble *trouble)
{
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    for (size_t i = 0; i < heat->count && !trouble->refused; i++) {
        /* Without privilege, the first recorder would lock the memory that the second needs. */
        struct rlimit share = {locked.rlim_cur / (heat->count - i), locked.rlim_max};
        setrlimit(RLIMIT_MEMLOCK, &share);
        start_recorder(&heat->runs[i], heat->order->frequency, trouble);
    }
    setrlimit(RLIMIT_MEMLOCK, &locked);
    if (!trouble->refused) {
        const struct error *warning = recorder_warning(heat->runs[0].recorder, 0);
        trouble->error = warning ? *warning : (struct error){0};
        usleep(SETTLING_NS / 1000);
    }
}

/* Takes samples for a moment. */
static void serve(const struct run *run, uint64_t turn_ns)
{
    if (!run->recorder) {
        usleep((useconds_t)(turn_ns / 1000));
    } else if (!recorder_run(run->recorder, recorder_elapsed_ns(run->recorder) + turn_ns)) {
        usleep(200); /* the runner is exiting */
    }
}

static bool take_costs(struct heat *heat, struct pair *pair, struct error *err)
{
    const struct pair_order *order = heat->order;
    for (size_t running = heat->count; running > 0;) {
        if (!order->carry_on(order->context)) {
            return error_set(err, "interrupted");
        }
        running = 0;
        for (const struct run *run = heat->runs; run < heat->runs + heat->count; run++) {
            if (!runner_has_ended(run->runner)) {
                serve(run, heat->count > 1 ? TURN_NS : LONE_TURN_NS);
                running++;
            } else if (!runner_cost(run->runner, &pair->costs[run->side], err)) {
                return error_prefix(err, "the command %s, '%.400s'", side_name(run->side),
                                    order->commands[run->side]);
            }
        }
    }
    return true;
}

static void drop_process(struct profile *profile, pid_t pid)
{
    struct row_table all = profile->rows;
    profile->rows = (struct row_table){.slice_ns = all.slice_ns};
    for (size_t i = 0; i < all.count; i++) {
        struct error cannot_overflow;
        if (all.items[i].pid != pid) {
            profile_add(profile, all.items[i], row_table_value(&all, i, 0), &cannot_overflow);
        }
    }
    row_table_release(&all);
}

/* The samples of the command without its runner, and the kernel's account of its time. */
static struct profile *take_profile(const struct run *run, struct run_cost *cost)
{
    struct error no_samples;
    recorder_stop(run->recorder);
    struct profile *profile = recorder_take(run->recorder, &no_samples);
    if (profile) {
        double whole_ns = run_time_of(profile).whole_ns;
        double with_runner = fmax(1, (double)profile_total(profile).weight);
        drop_process(profile, run->pid);
        double runner_ns = whole_ns * (1 - (double)profile_total(profile).weight / with_runner);
        cost->sampled_ns = (uint64_t)fmax(0, (double)profile->origin.cpu_time_ns - runner_ns);
    }
    if (!profile || profile_total(profile).samples == 0) {
        profile_free(profile);
        return NULL;
    }
    /* Samples are set against this figure, so it must be of the modes that they count. */
    uint64_t user_ns = event_is_clock(profile_event(profile)) ? cost->sampled_ns : cost->user_ns;
    profile->origin.cpu_time_ns =
        run_time_of(profile).user_only ? user_ns : cost->user_ns + cost->system_ns;
    profile->origin.duration_ns = cost->wall_ns;
    profile->origin.title = side_name(run->side);
    return profile;
}

/* Every runner is forked before a recorder raises our priority and limits. */
static bool start_runners(struct heat *heat, struct error *err)
{
    int cpu = heat->order->together ? sched_getcpu() : ANY_CPU;
    for (struct run *run = heat->runs; run < heat->runs + heat->count; run++) {
        run->runner = runner_new(heat->order->commands[run->side], cpu, err);
        if (!run->runner) {
            return false;
        }
        run->pid = runner_pid(run->runner);
    }
    return true;
}

static bool run_heat(struct heat heat, struct pair *pair, struct sampling_trouble *trouble,
                     struct error *err)
{
    bool good = start_runners(&heat, err);
    if (good && heat.order->frequency > 0) {
        start_recorders(&heat, trouble);
    }
    for (size_t i = 0; good && i < heat.count; i++) {
        runner_release(heat.runs[i].runner);
    }
    good = good && take_costs(&heat, pair, err);
    /* Last first, since each recorder puts back the priority and limits that it found. */
    for (size_t i = heat.count; i-- > 0;) {
        const struct run *run = &heat.runs[i];
        if (good && run->recorder) {
            pair->profiles[run->side] = take_profile(run, &pair->costs[run->side]);
        }
        runner_free(run->runner);
        recorder_free(run->recorder);
    }
    return good;
}

bool pair_run(const struct pair_order *order, struct pair *pair, struct sampling_trouble *trouble,
              struct error *err)
{
    *pair = (struct pair){0};
    struct run first = {.side = order->first};
    struct run second = {.side = order->first == SIDE_BEFORE ? SIDE_AFTER : SIDE_BEFORE};
    if (order->together) {
        return run_heat((struct heat){order, {first, second}, 2}, pair, trouble, err);
    }
    return run_heat((struct heat){order, {first}, 1}, pair, trouble, err) &&
           run_heat((struct heat){order, {second}, 1}, pair, trouble, err);
}

bool pair_is_lossy(const struct pair *pair)
{
    bool lossy = false;
    for (int side = 0; side < SIDES; side++) {
        const struct profile *profile = pair->profiles[side];
        lossy |= profile && runs_lost_too_many(&profile, 1);
    }
    return lossy;
}

void pair_release(struct pair *pair)
{
    for (int side = 0; side < SIDES; side++) {
        profile_free(pair->profiles[side]);
        pair->profiles[side] = NULL;
    }
}
