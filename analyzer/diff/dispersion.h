/* Student's t-test for many functions at once, which learns from all of them how noisy each is.
 *
 * A function's dispersion is its variance between runs, over the variance that sampling alone
 * gives. Three runs estimate it so poorly that a plain t-test, repeated for hundreds of functions,
 * finds next to nothing. But where most functions prove to vary little more than sampling makes
 * them, one more that seems to is probably no fluke. So the p-value is averaged over the
 * dispersions that the function could have, by how well each fits it and how common each is.
 *
 * Only low dispersions are learnt. High ones have shared causes, so their number is no evidence;
 * they keep the prior, flat in the logarithm, under which the average is Student's p-value. */
#pragma once

#include <stddef.h>

struct evidence {
    double z;          /* the change, in standard errors of sampling alone */
    double dispersion; /* as seen */
    double freedom;    /* of the dispersion */
};

/* Dispersions are taken in steps of the square root of 2, from 1. */
enum {
    LOW_STEPS = 4
};

/* A figure for each low step, and one for the high ones. */
struct by_step {
    double low[LOW_STEPS];
    double high;
};

/* How common each dispersion is among the functions. */
struct by_step dispersion_prior(const struct evidence *functions, size_t count);
double dispersion_p_value(const struct evidence *function, struct by_step prior);
