#include "harness/results/schedule.h"

#include <stdlib.h>

static const double OVERHEAD_SECONDS = 0.3;
/* A start's share of the load is too short for a profile. */
static const long SHORTEST_WINDOWS_PROFILE_SECONDS = 2;

static void add_turn(struct schedule *schedule, const struct ladder *ladder, struct turn turn)
{
    turn.load_seconds = ladder->duration;
    if (ladder->method == METHOD_WINDOWS && !turn.by_windows &&
        turn.load_seconds < SHORTEST_WINDOWS_PROFILE_SECONDS) {
        turn.load_seconds = SHORTEST_WINDOWS_PROFILE_SECONDS;
    }
    turn.expected_seconds = (double)turn.participants.count *
                            ((double)(ladder->warmup + turn.load_seconds) + OVERHEAD_SECONDS);
    ARRAY_PUSH(schedule->turns, turn);
}

/* The steps that can run, in the plan's order. Those that have the round are references. */
static struct turn list_steps(const struct ladder *ladder, const struct results *results,
                              long round)
{
    struct turn all = {.round = round};
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step = &ladder->steps.items[i];
        struct step_result *result = results_find(results, step->name);
        bool is_done =
            round == PROFILED_ROUND ? result->has_graph : step_result_run(result, round) != NULL;
        if (!step->skipped && !step->overtaken_by) {
            ARRAY_PUSH(all.participants, {step, result, is_done});
        }
    }
    return all;
}

static void add_runs(struct schedule *schedule, const struct ladder *ladder, const struct turn *all)
{
    size_t count = all->participants.count;
    bool backwards = all->round != PROFILED_ROUND && all->round % 2 == 0;
    for (size_t i = 0; i < count; i++) {
        struct participant participant = all->participants.items[backwards ? count - 1 - i : i];
        if (!participant.is_reference) {
            struct turn turn = {.round = all->round};
            ARRAY_PUSH(turn.participants, participant);
            add_turn(schedule, ladder, turn);
        }
    }
}

/* Steps are compared within a start, so one that lacks it brings its neighbours and the first. If
 * the first lacks it, that brings all. */
static void add_start(struct schedule *schedule, const struct ladder *ladder,
                      const struct turn *all)
{
    const struct participant *steps = all->participants.items;
    size_t count = all->participants.count;
    struct turn turn = {.round = all->round, .by_windows = true};
    bool any_lacks = false;
    for (size_t i = 0; i < count; i++) {
        any_lacks |= !steps[i].is_reference;
    }
    for (size_t i = 0; any_lacks && i < count; i++) {
        if (i == 0 || !steps[0].is_reference || !steps[i - 1].is_reference ||
            !steps[i].is_reference || (i + 1 < count && !steps[i + 1].is_reference)) {
            ARRAY_PUSH(turn.participants, steps[i]);
        }
    }
    if (any_lacks) {
        add_turn(schedule, ladder, turn);
    }
}

static void add_round(struct schedule *schedule, const struct ladder *ladder,
                      const struct results *results, long round)
{
    struct turn all = list_steps(ladder, results, round);
    if (ladder->method == METHOD_WINDOWS && round != PROFILED_ROUND) {
        add_start(schedule, ladder, &all);
    } else {
        add_runs(schedule, ladder, &all);
    }
    free(all.participants.items);
}

struct schedule schedule_make(const struct ladder *ladder, const struct results *results)
{
    struct schedule schedule = {0};
    for (long round = 1; round <= ladder->repeats; round++) {
        add_round(&schedule, ladder, results, round);
    }
    add_round(&schedule, ladder, results, PROFILED_ROUND);
    return schedule;
}

void schedule_release(struct schedule *schedule)
{
    for (size_t i = 0; i < schedule->turns.count; i++) {
        free(schedule->turns.items[i].participants.items);
    }
    free(schedule->turns.items);
}

double schedule_seconds(const struct schedule *schedule, size_t first_turn)
{
    double seconds = 0;
    for (size_t i = first_turn; i < schedule->turns.count; i++) {
        seconds += schedule->turns.items[i].expected_seconds;
    }
    return seconds;
}

size_t schedule_runs(const struct schedule *schedule, const struct step_result *result)
{
    size_t runs = 0;
    for (size_t i = 0; i < schedule->turns.count; i++) {
        const struct turn *turn = &schedule->turns.items[i];
        for (size_t j = 0; j < turn->participants.count; j++) {
            runs += !result || turn->participants.items[j].result == result;
        }
    }
    return runs;
}
