#include "analyzer/read/json/amounts.h"

#include "analyzer/read/input/limits.h"

#include <math.h>
#include <stdlib.h>

static const double LARGEST = 1e18;
static const double FRACTIONS = 1e6;
/* Measured times have only a tiny common divisor, which would make far too many samples. */
static const double MOST_SAMPLES_EACH = 1000;

bool amounts_add(struct amounts *amounts, struct amount amount, struct error *err)
{
    if (!(amount.weight >= 0 && amount.weight < LARGEST && amount.samples >= 0 &&
          amount.samples < LARGEST)) {
        error_set(err, "a sample weighs %g", amount.weight);
        return error_remedy(
            err, "If it is the difference of two profiles, give those to `profile diff`.");
    }
    amount.time_ns = amount.time_ns < LARGEST ? amount.time_ns : NO_TIME;
    if (amount.weight > 0) {
        ARRAY_PUSH(amounts->list, amount);
    }
    return true;
}

static uint64_t scaled(const struct amount *amount, double scale)
{
    return (uint64_t)fmax(1, round(fmin(amount->weight * scale, LARGEST)));
}

/* The weight of one sample, as the largest that divides them all; or 0. */
static uint64_t find_period(const struct amounts *amounts, double scale)
{
    uint64_t period = 0;
    double total = 0;
    for (size_t i = 0; i < amounts->list.count; i++) {
        uint64_t rest = scaled(&amounts->list.items[i], scale);
        total += (double)rest;
        while (rest > 0) {
            uint64_t remainder = period % rest;
            period = rest;
            rest = remainder;
        }
    }
    return total <= (double)period * MOST_SAMPLES_EACH * (double)amounts->list.count ? period : 0;
}

static bool check_depths(const struct profile *profile, struct error *err)
{
    uint32_t *depths = memory_new(profile->stacks.count, sizeof *depths);
    bool fit = true;
    for (size_t stack = 1; fit && stack < profile->stacks.count; stack++) {
        depths[stack] = depths[profile->stacks.items[stack].parent] + 1;
        fit = depths[stack] <= LIMIT_DEPTH;
    }
    free(depths);
    return fit || limit_refuse_depth(err);
}

static void place_in_time(struct profile *profile, struct row *row, struct value value,
                          uint64_t time_ns)
{
    row->slice = row_table_slice(&profile->rows, time_ns);
    profile->origin.duration_ns =
        time_ns > profile->origin.duration_ns ? time_ns : profile->origin.duration_ns;
    struct log_entry entry = {.time_ns = time_ns / SAMPLE_TICK_NS * SAMPLE_TICK_NS,
                              .weight = value.weight,
                              .stack = row->stack,
                              .pid = row->pid,
                              .tid = row->tid,
                              .cpu = row->cpu};
    time_log_add(&profile->log, entry, 0);
}

bool amounts_finish(struct amounts *amounts, struct reading *reading, struct error *err)
{
    struct profile *profile = reading->profile;
    bool are_counts = unit_named(amounts->unit).kind == UNIT_SAMPLES;
    bool are_whole = true;
    bool are_timed = !reading->options->stacks_only;
    for (size_t i = 0; i < amounts->list.count; i++) {
        are_whole &= amounts->list.items[i].weight == floor(amounts->list.items[i].weight);
        are_timed &= amounts->list.items[i].time_ns >= 0;
    }
    double scale = are_counts && !are_whole ? FRACTIONS : 1;
    uint64_t period = are_counts && are_whole ? 1 : find_period(amounts, scale);
    bool good = check_depths(profile, err);
    for (size_t i = 0; good && i < amounts->list.count; i++) {
        struct amount *amount = &amounts->list.items[i];
        struct value value = {.weight = scaled(amount, scale)};
        value.samples = amount->samples >= 1 ? (uint64_t)amount->samples
                        : period             ? value.weight / period
                                             : 1;
        if (are_timed) {
            place_in_time(profile, &amount->row, value, (uint64_t)amount->time_ns);
        }
        good = profile_add(profile, amount->row, value, err);
    }
    time_log_sort(&profile->log);
    bool weighs_samples = profile_total(profile).weight == profile_total(profile).samples;
    profile->events[0].unit = unit_named(!are_counts || weighs_samples ? amounts->unit
                                         : are_whole                   ? "events"
                                                                       : "millionths");
    free(amounts->list.items);
    amounts->list.items = NULL;
    return good;
}
