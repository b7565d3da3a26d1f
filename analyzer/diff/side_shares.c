#include "analyzer/diff/side_shares.h"

#include <math.h>
#include <stdlib.h>

/* Stretches must be long enough to be independent of their neighbours, and many enough to give a
 * variance. A longer recording gets longer stretches, not more of them. */
enum {
    FEWEST_STRETCHES = 3,
    SHORT_RECORDING_STRETCHES = 4,
    MOST_STRETCHES = 16,
};

static const double SECOND_NS = 1e9;

struct stretches {
    ARRAY(struct aggregate_scope) scopes;
};

/* Divides the recording into stretches of whole seconds, or into quarters if it is shorter than
 * four seconds. Stretches without samples are left out. */
static struct stretches divide_time(const struct profile *profile)
{
    struct stretches stretches = {0};
    bool used[SLICE_LIMIT] = {0};
    uint32_t first = SLICE_LIMIT;
    uint32_t end = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct row *row = &profile->rows.items[i];
        if (profile_value(profile, i).weight > 0 && row->slice < SLICE_LIMIT) {
            used[row->slice] = true;
            first = row->slice < first ? row->slice : first;
            end = row->slice >= end ? row->slice + 1 : end;
        }
    }
    if (profile->rows.slice_ns == 0 || end <= first) {
        return stretches;
    }
    double span = end - first;
    double second = ceil(SECOND_NS / (double)profile->rows.slice_ns);
    uint32_t width = (uint32_t)(span < SHORT_RECORDING_STRETCHES * second
                                    ? fmax(1, floor(span / SHORT_RECORDING_STRETCHES))
                                    : second * ceil(floor(span / second) / MOST_STRETCHES));
    while (first < end) {
        /* A short remainder joins the stretch before it. */
        uint32_t slices = end - first <= width + width / 2 ? end - first : width;
        bool sampled = false;
        for (uint32_t slice = first; slice < first + slices; slice++) {
            sampled |= used[slice];
        }
        if (sampled) {
            ARRAY_PUSH(stretches.scopes, {.first_slice = first, .slices = slices});
        }
        first += slices;
    }
    return stretches;
}

/* The variance of a ratio of sums over clusters: each stretch is one draw, however many samples it
 * has. Dividing by what a stretch leaves of the whole allows for its pull on the mean, and gives
 * the usual n - 1 when all are equal. */
static void vary_over_time(struct measured_side *side, const struct aggregate *aggregate)
{
    struct stretches stretches = divide_time(aggregate->profile);
    if (stretches.scopes.count >= FEWEST_STRETCHES) {
        side->noise = NOISE_SLICES;
        side->pieces = stretches.scopes.count;
    }
    double whole = (double)profile_total(aggregate->profile).weight;
    for (size_t i = 0; i < side->pieces; i++) {
        struct count *counts = aggregate_count(aggregate, stretches.scopes.items[i]);
        double size = (double)counts[aggregate->key_count].weight / whole;
        for (size_t key = 0; key < aggregate->key_count; key++) {
            struct measurement *function = &side->functions[key];
            double excess = (double)counts[key].weight / whole - function->proportion * size;
            function->variance += excess * excess / fmax(1 - size, 1e-9);
        }
        free(counts);
    }
    free(stretches.scopes.items);
}

/* Welford's update. Until finish_runs, `trials` sums reciprocals and `variance` sums squares. */
static void add_run(struct measured_side *side, const struct aggregate *aggregate,
                    double runs_so_far)
{
    struct count *counts = aggregate_count(aggregate, (struct aggregate_scope){0});
    struct count whole = counts[aggregate->key_count];
    side->samples += whole.samples < UINT64_MAX - side->samples ? whole.samples : 0;
    side->trials += 1 / fmax(1, (double)whole.samples);
    for (size_t key = 0; key < aggregate->key_count; key++) {
        struct measurement *function = &side->functions[key];
        double proportion = count_proportion(counts[key], whole);
        double step = proportion - function->proportion;
        function->samples += counts[key].samples;
        function->proportion += step / runs_so_far;
        function->variance += step * (proportion - function->proportion);
        function->trials += 1 / fmax(1, count_effective_samples(counts[key], whole));
    }
    free(counts);
}

static void finish_runs(struct measured_side *side, size_t function_count, double runs)
{
    side->trials = runs * runs / side->trials;
    for (size_t key = 0; key < function_count; key++) {
        struct measurement *function = &side->functions[key];
        function->trials = runs * runs / function->trials;
        function->variance /= runs > 1 ? runs * (runs - 1) : 1;
    }
}

struct measured_side measure_side(struct aggregate *runs, size_t count)
{
    size_t function_count = runs[0].key_count;
    struct measured_side side = {
        .noise = count > 1 ? NOISE_REPEATS : NOISE_ASSUMED,
        .pieces = count > 1 ? count : 0,
        .functions = memory_new(function_count, sizeof *side.functions),
    };
    for (size_t run = 0; run < count; run++) {
        add_run(&side, &runs[run], (double)run + 1);
        if (count == 1) {
            vary_over_time(&side, &runs[run]);
        }
        aggregate_release(&runs[run]);
    }
    finish_runs(&side, function_count, (double)count);
    return side;
}
