/* What a load achieved, by our own generator's count or by what a command printed. */
#pragma once

#include <math.h>

enum percentile {
    P50,
    P90,
    P99,
    P99_99,
    P100,
    PERCENTILES
};

static const double PERCENTILE_RANKS[PERCENTILES] = {50, 90, 99, 99.99, 100};

/* What is not known is NAN. */
struct load_report {
    double requests_per_second;
    double requests;
    double latency_us[PERCENTILES];
    double errors; /* of connecting, reading and writing, and timeouts */
    double non_2xx;
    char fault[200]; /* the first error, or why the figures cannot be true; "" if none is known */
};

static inline struct load_report load_report_unknown(void)
{
    return (struct load_report){NAN, NAN, .latency_us = {NAN, NAN, NAN, NAN, NAN}};
}
