#include "analyzer/diff/time_basis.h"

#include "analyzer/query/run_time.h"

#include <stdlib.h>

/* Recordings of one -d differ by the time that it takes to stop them. */
static const double EQUAL_LENGTH_RATIO = 1.02;
/* The share of a side's samples that may be lost before its functions seem faster than they are. */
static const double TOLERABLE_LOSS = 0.01;

static const struct error NO_CPU_TIME = {
    "the CPU time of a side is not known",
    "Record both sides alike, with cpu-clock or cycles, to .svg or .pb.gz."};
static const struct error ONE_RUN = {
    "one run of each side cannot tell a change in CPU time from noise",
    "Record each side five times, in turn, and give BEFORE... --versus AFTER..."};
static const struct error SUMMED_REQUESTS = {
    "each side's sum of requests does not show how much its runs differ",
    "Give --requests a number for each recording, in their order."};
static const struct error COPIED_RUN = {
    "a side has the same recording twice, so its runs seem to differ less than they do",
    "Give each recording once, in one format."};
static const struct error LOST_SAMPLES = {
    "over 1% of a side's samples were lost, and are missing from its functions' times",
    "Record again with a lower -F, or a smaller --stack-size."};
static const struct error MOSTLY_UNSEEN = {"no sample saw most of a side's CPU time",
                                           "Record again as that side's notes advise, or as root."};

static bool have_equal_lengths(const struct profile *const *profiles, size_t count)
{
    double shortest = INFINITY;
    double longest = 0;
    for (size_t i = 0; i < count; i++) {
        shortest = fmin(shortest, (double)profiles[i]->origin.duration_ns);
        longest = fmax(longest, (double)profiles[i]->origin.duration_ns);
    }
    return longest < EQUAL_LENGTH_RATIO * shortest;
}

bool runs_lost_too_many(const struct profile *const *runs, size_t count)
{
    double excess = 0;
    for (size_t i = 0; i < count; i++) {
        excess +=
            (double)runs[i]->quality.lost - TOLERABLE_LOSS * (double)profile_total(runs[i]).samples;
    }
    return excess > 0;
}

static bool has_copy(const struct profile *const *runs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t start_ns = runs[i]->origin.start_unix_ns;
        for (size_t j = 0; start_ns > 0 && j < i; j++) {
            if (runs[j]->origin.start_unix_ns == start_ns &&
                profile_total(runs[j]).weight == profile_total(runs[i]).weight) {
                return true;
            }
        }
    }
    return false;
}

static struct ratio_estimate estimate_cpu(const struct time_basis *basis,
                                          const struct profile *const *profiles)
{
    size_t count = basis->counts[0] + basis->counts[1];
    double *before = memory_new(count, sizeof *before);
    double *after = before + basis->counts[0];
    double resolution = 0; /* a time that comes from samples is a whole number of them */
    for (size_t i = 0; i < count; i++) {
        before[i] = basis->runs[i].cpu_ns / 1e9 / basis->runs[i].requests;
        resolution += 1 / fmax(1, (double)profile_total(profiles[i]).samples) / (double)count;
    }
    struct ratio_estimate cpu = basis->paired ? ratio_of_pairs(before, after, basis->counts[0])
                                              : ratio_of_groups(before, basis->counts[0], after,
                                                                basis->counts[1], resolution);
    free(before);
    return cpu;
}

static void judge_whole(struct time_basis *basis, const struct profile *const *profiles,
                        const struct run_design *design)
{
    struct ratio_estimate cpu = estimate_cpu(basis, profiles);
    if (event_is_wait(profile_event(profiles[0])) || !isfinite(cpu.change)) {
        return;
    }
    basis->cpu = cpu;
    basis->whole_obstacle = NULL;
    if (basis->counts[0] + basis->counts[1] == 2) {
        basis->whole_obstacle = &ONE_RUN;
    } else if (basis->equal_lengths && design->mean_requests[0] > 0 && !design->run_requests) {
        /* A saturated server uses the same time in each run: all its noise is in the requests. */
        basis->whole_obstacle = &SUMMED_REQUESTS;
    } else if (has_copy(profiles, basis->counts[0]) ||
               has_copy(profiles + basis->counts[0], basis->counts[1])) {
        basis->whole_obstacle = &COPIED_RUN;
    }
    if (basis->whole_obstacle) {
        basis->cpu.interval = (struct interval){NAN, NAN};
        basis->cpu.significant = false;
    }
}

static bool is_mostly_unseen(const struct timed_run *runs, size_t count)
{
    double excess_ns = 0;
    for (size_t i = 0; i < count; i++) {
        excess_ns += runs[i].unsampled_ns - runs[i].cpu_ns / 2;
    }
    return excess_ns > 0;
}

/* For runs whose whole times can be judged. */
static const struct error *find_function_obstacle(const struct time_basis *basis,
                                                  const struct profile *const *profiles)
{
    size_t split = basis->counts[0];
    if (runs_lost_too_many(profiles, split) ||
        runs_lost_too_many(profiles + split, basis->counts[1])) {
        return &LOST_SAMPLES;
    }
    bool unseen = is_mostly_unseen(basis->runs, split) ||
                  is_mostly_unseen(basis->runs + split, basis->counts[1]);
    return unseen ? &MOSTLY_UNSEEN : NULL;
}

struct time_basis time_basis_make(const struct profile *const *profiles, size_t before_count,
                                  size_t count, bool timed, const struct run_design *design)
{
    struct time_basis basis = {
        .counts = {before_count, count - before_count},
        .paired = design->paired,
        .equal_lengths = have_equal_lengths(profiles, count),
        .cpu = {NAN, NAN, NAN, {NAN, NAN}, false},
        .whole_obstacle = &NO_CPU_TIME,
    };
    for (int side = 0; side < 2; side++) {
        basis.mean_requests[side] =
            design->mean_requests[side] > 0 ? design->mean_requests[side] : 1;
    }
    if (timed) {
        basis.runs = memory_new(count, sizeof *basis.runs);
        for (size_t i = 0; i < count; i++) {
            struct run_time time = run_time_of(profiles[i]);
            basis.runs[i].cpu_ns = time.cpu_ns;
            basis.runs[i].unsampled_ns = time.unsampled_ns;
            basis.runs[i].whole_ns = time.whole_ns;
            basis.runs[i].requests = design->run_requests ? design->run_requests[i]
                                                          : basis.mean_requests[i >= before_count];
        }
        judge_whole(&basis, profiles, design);
    }
    basis.function_obstacle =
        basis.whole_obstacle ? basis.whole_obstacle : find_function_obstacle(&basis, profiles);
    return basis;
}
