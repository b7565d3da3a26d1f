#include "harness/compare/series.h"

#include "collector/host/clock.h"
#include "collector/host/procfs.h"

#include <math.h>
#include <stdlib.h>

/* The highest rate of sampling, in Hz, and how far lost samples can lower it. */
static const long USUAL_CEILING = 4000;
static const long LOWEST_CEILING = 1000;

struct session {
    const struct series_order *order;
    struct pair_series *series;
    uint64_t start_ns;
    bool warm;
};

static double elapsed_seconds(const struct session *session)
{
    return (double)(clock_now_ns() - session->start_ns) / 1e9;
}

static bool report_progress(void *context)
{
    const struct session *session = context;
    const struct series_order *order = session->order;
    size_t done = session->series->pairs.count + session->warm;
    double fraction = (double)done / ((double)(order->pairs ? order->pairs : MOST_PAIRS) + 1);
    if (order->pairs == 0) {
        double by_time = elapsed_seconds(session) / SERIES_SECONDS;
        fraction = fmax(fraction, fmin(by_time, (double)done / (FEWEST_PAIRS + 1)));
    }
    return order->carry_on(order->context, (struct series_progress){done, fraction});
}

/* It never looks at the result: stopping once that is significant would raise false alarms. */
static bool has_enough(const struct session *session)
{
    size_t count = session->series->pairs.count;
    if (session->order->pairs > 0) {
        return count == session->order->pairs;
    }
    double after_two_more = elapsed_seconds(session) * (double)(count + 3) / (double)(count + 1);
    return count % 2 == 0 && count >= FEWEST_PAIRS &&
           (count >= MOST_PAIRS || after_two_more > SERIES_SECONDS);
}

/* Each pair has a rate of its own, from the upper half of the range. At any one rate, a loop that
 * keeps step with the samples would distort its functions' times in every pair. */
static uint32_t draw_frequency(long ceiling, unsigned *seed)
{
    long cap = procfs_kernel_setting("perf_event_max_sample_rate", ceiling);
    long highest = cap < ceiling ? cap : ceiling;
    return (uint32_t)(highest - rand_r(seed) % (highest / 2 + 1));
}

bool pair_series_run(const struct series_order *order, struct pair_series *series,
                     struct error *err)
{
    struct session session = {order, series, clock_now_ns(), false};
    unsigned seed = (unsigned)session.start_ns;
    long ceiling = USUAL_CEILING;
    struct pair_order next = {.commands = order->commands,
                              .together = order->together,
                              .carry_on = report_progress,
                              .context = &session};
    while (!has_enough(&session)) {
        struct pair pair;
        bool refused = series->trouble.refused;
        next.frequency = refused ? 0 : draw_frequency(ceiling, &seed);
        if (!pair_run(&next, &pair, &series->trouble, err)) {
            pair_release(&pair);
            return false;
        }
        if (pair_is_lossy(&pair) && ceiling > LOWEST_CEILING) {
            ceiling /= 2;
        }
        /* If sampling was refused midway, only one of the two bore its cost. */
        if (session.warm && refused == series->trouble.refused) {
            ARRAY_PUSH(series->pairs, pair);
        } else {
            pair_release(&pair);
        }
        session.warm = true;
        /* In each two pairs, each side goes first once, and chance decides which begins. */
        bool swaps = series->pairs.count % 2 == 1 || rand_r(&seed) > RAND_MAX / 2;
        next.first = (next.first == SIDE_BEFORE) == swaps ? SIDE_AFTER : SIDE_BEFORE;
    }
    return true;
}

void pair_series_release(struct pair_series *series)
{
    for (size_t i = 0; i < series->pairs.count; i++) {
        pair_release(&series->pairs.items[i]);
    }
    free(series->pairs.items);
}
