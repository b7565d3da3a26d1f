#include "harness/results/schedule.h"

static const double OVERHEAD_SECONDS = 0.3;

static void add_round(struct schedule *schedule, const struct ladder *ladder,
                      const struct results *results, long round)
{
    bool backwards = round != PROFILED_ROUND && round % 2 == 0;
    for (size_t i = 0; i < ladder->steps.count; i++) {
        const struct plan_step *step =
            &ladder->steps.items[backwards ? ladder->steps.count - 1 - i : i];
        struct step_result *result = results_find(results, step->name);
        bool is_done =
            round == PROFILED_ROUND ? result->has_graph : step_result_run(result, round) != NULL;
        if (!step->skipped && !step->overtaken_by && !is_done) {
            ARRAY_PUSH(schedule->turns, (struct turn){step, result, round});
        }
    }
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

double schedule_run_seconds(const struct ladder *ladder)
{
    return (double)(ladder->warmup + ladder->duration) + OVERHEAD_SECONDS;
}
